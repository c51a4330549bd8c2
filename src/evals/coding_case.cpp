#include "agentd/attachments/variable.hpp"
#include "agentd/core/scope.hpp"
#include "agentd/engine/commit_checks.hpp"
#include "agentd/engine/engine.hpp"
#include "agentd/engine/task_folder.hpp"
#include "agentd/evals/trial.hpp"
#include "agentd/git/seal.hpp"
#include "agentd/platform/paths.hpp"
#include "agentd/util/json.hpp"

#include <algorithm>

namespace agentd::evals {
namespace {

constexpr const char* k_task = "fix";
constexpr const char* k_reference_patch = "reference.patch";
constexpr Millis k_usual_test_timeout = std::chrono::minutes(2);

/// Files that a case lists, or a folder that it names.
struct FileSet {
  Files files;
  fs::path folder;

  bool empty() const { return files.empty() && folder.empty(); }
};

FileSet read_file_set(const config::Field& field) {
  return field.json().is_string() ? FileSet{.folder = field.text()} : FileSet{.files = read_files(field)};
}

void require(bool is_given, const config::Field& field, std::string_view what) {
  if (!is_given) {
    field.fail("missing_key", fmt::format("a coding case needs {}", what));
  }
}

/// Makes a case's commits, none of which has a parent: no history leads from one to another.
class Commits {
public:
  Commits(const Trial& trial, fs::path case_folder)
      : m_trial(trial), m_case_folder(std::move(case_folder)),
        m_shadow(git::Shadow::create(trial.folder() / "case.git", trial.engine().repository(),
                                     trial.setting().environment)) {
    engine::forget_repository_rules(m_shadow);
  }

  std::string of(const FileSet& set) const {
    if (set.folder.empty()) {
      return m_trial.commit(set.files);
    }
    const fs::path folder = m_case_folder / set.folder;
    if (!folder.is_absolute() || !fs::is_directory(folder)) {
      throw bad_input("invalid_path", fmt::format("{} is not a folder", folder.string()));
    }
    return edited(m_shadow.empty_tree(), [&](const git::Git& git) {
      git.in_folder(folder).with_variable("GIT_WORK_TREE", folder).run({"add", "--all"});
    });
  }

  /// Whatever is in the way of a file of `top` goes.
  std::string overlaid(const std::string& below, const std::string& top) const {
    return edited(below, [&](const git::Git& git) {
      git.run({"update-index", "--add", "--replace", "-z", "--index-info"}, git.run({"ls-tree", "-r", "-z", top}));
    });
  }

  std::string patched(const std::string& below, const std::string& patch) const {
    return edited(below, [&](const git::Git& git) {
      if (const auto applied = git.attempt({"apply", "--cached"}, patch); !applied.succeeded()) {
        throw bad_input("patch_mismatch", fmt::format("the reference fix does not apply: {}", trim(applied.err)));
      }
    });
  }

  std::string patch(const std::string& from, const std::string& to) const {
    return m_shadow.git().run({"diff-tree", "-r", "-p", "--binary", from, to});
  }

private:
  std::string edited(const std::string& start, const std::function<void(const git::Git&)>& edit) const {
    m_shadow.git().run({"read-tree", start});
    edit(m_shadow.git());
    return m_shadow.commit(m_shadow.git().value({"write-tree"}), {}, "The files of the case");
  }

  const Trial& m_trial;
  fs::path m_case_folder;
  git::Shadow m_shadow;
};

class CodingCase final : public Case {
public:
  explicit CodingCase(const config::Field& root);

  Grade run(Trial& trial) const override;

private:
  core::Card card(const Trial& trial) const;
  bool is_played_by_reference(const Trial& trial) const { return !trial.setting().live && !script; }
  std::vector<fs::path> hidden_paths(const Trial& trial) const;
  Check test(const Trial& trial, const core::Run& run, const std::string& stage, const std::string& commit) const;

  std::string m_request;
  Strings m_needs;
  Strings m_setup;
  Strings m_allowed_paths;
  FileSet m_repository;
  FileSet m_tests;
  std::string m_test_command;
  Strings m_test_output;
  Millis m_test_timeout{};
  FileSet m_reference;
  std::string m_reference_patch;
};

CodingCase::CodingCase(const config::Field& root)
    : m_request(root["request"].text()), m_needs(root["needs"].texts()), m_setup(root["setup"].texts()),
      m_repository(read_file_set(root["repository"])) {
  require(!m_request.empty(), root["request"], "a `request`");
  require(!m_repository.empty(), root["repository"], "a `repository`: a list of files, or a folder");
  for (const config::Field& pattern : root["allowed_paths"].items()) {
    try {
      m_allowed_paths.push_back(core::tidy_pattern(pattern.text()));
      const core::Glob checked(m_allowed_paths.back());
    } catch (const Error& error) {
      pattern.fail(error.code(), error.what());
    }
  }

  const config::Field tests = root["hidden_tests"];
  tests.allow_only({"files", "command", "must_print", "timeout"});
  m_tests = read_file_set(tests["files"]);
  m_test_command = tests["command"].text();
  m_test_output = tests["must_print"].texts();
  m_test_timeout = tests["timeout"].duration(k_usual_test_timeout);
  require(!m_test_command.empty(), tests, "`hidden_tests` with a `command`");

  const config::Field reference = root["reference"];
  reference.allow_only({"files", "patch"});
  m_reference = read_file_set(reference["files"]);
  if (!reference["patch"].text().empty()) { // Not trimmed: a last line of context may be blank.
    m_reference_patch = reference["patch"].json().is_string() ? reference["patch"].json().get<std::string>() : "?";
    m_reference_patch += m_reference_patch.ends_with('\n') ? "" : "\n";
  }
  require(m_reference.empty() != m_reference_patch.empty(), reference,
          "a `reference` with either `files` or a `patch`");
}

core::Card CodingCase::card(const Trial& trial) const {
  core::Card card{.id = k_task,
                  .mode = core::Mode::fix,
                  .objective = m_request,
                  .allowed_paths = m_allowed_paths.empty() ? Strings{core::k_every_path} : m_allowed_paths};
  if (is_played_by_reference(trial)) {
    card.command = fmt::format(R"(git apply "${}/{}")", attachments::k_folder_variable, k_reference_patch);
  }
  return card;
}

std::vector<fs::path> CodingCase::hidden_paths(const Trial& trial) const {
  const platform::Environment& environment = trial.setting().environment;
  std::vector<fs::path> hidden = git::places_of(trial.engine().repository(), environment);
  const fs::path own = file;
  for (const fs::path& name : {own.filename(), m_repository.folder, m_tests.folder, m_reference.folder}) {
    const fs::path path = own.parent_path() / name;
    if (name.empty() || !path.is_absolute() || !fs::exists(path)) {
      continue;
    }
    const fs::path real = hidden.emplace_back(fs::canonical(path));
    try {
      const git::Repository holder =
          git::find_repository(fs::is_directory(real) ? real : real.parent_path(), environment);
      std::ranges::move(git::places_of(holder, environment), std::back_inserter(hidden));
    } catch (const Error& error) {
      if (error.code() != "not_a_repository") {
        throw;
      }
    }
  }
  // A repository of dotfiles also holds the agent's program. The case's own paths stay on the list.
  const fs::path home = platform::real_path(environment.home());
  std::erase_if(hidden, [&](const fs::path& path) { return platform::path_below(home, path).has_value(); });
  return hidden;
}

/// Passes if the hidden tests, which `commit` holds, do.
Check CodingCase::test(const Trial& trial, const core::Run& run, const std::string& stage,
                       const std::string& commit) const {
  engine::RunSite site(trial.engine(), run);
  site.run.settings.timeout_ms = m_test_timeout.count();
  const auto checks =
      engine::check_commit(site, commit, {m_test_command}, site.folder() / "hidden-tests" / stage, trial.stop());
  const core::Check& ran = checks.back();
  const core::Check* failure = core::first_failure(checks);
  if (trial.stop().stop_requested()) {
    throw conflict("stopped", "the evaluation was stopped");
  }
  Check check{.name = "tests." + stage, .reason = (failure != nullptr ? *failure : ran).describe()};
  if (const std::string& output = (failure != nullptr ? *failure : ran).output; !trim(output).empty()) {
    check.evidence = {output};
  }
  const auto unprinted = std::ranges::find_if(
      m_test_output, [&](const std::string& text) { return ran.output.find(text) == std::string::npos; });
  if (ran.status != core::CheckStatus::passed) {
    check.status = Verdict::failed;
  } else if (unprinted != m_test_output.end()) {
    check.status = Verdict::failed;
    check.reason += fmt::format(", but did not print \"{}\"", *unprinted);
  }
  return check;
}

Grade CodingCase::run(Trial& trial) const {
  for (const std::string& program : m_needs) {
    if (!trial.setting().environment.find_program(program)) {
      throw bad_input("tool_missing", fmt::format("it needs the program \"{}\", which is not in PATH", program));
    }
  }
  const Commits commits(trial, fs::path(file).parent_path());
  const std::string base = commits.of(m_repository);
  const std::string tests = commits.of(m_tests);
  const std::string fixed =
      m_reference.empty() ? commits.patched(base, m_reference_patch) : commits.overlaid(base, commits.of(m_reference));

  engine::RunPlan plan = trial.plan({}, {card(trial)});
  plan.run.base = base;
  plan.run.settings.setup = m_setup;
  plan.run.paused = true; // No agent is paid for until the case has proved sound.
  if (is_played_by_reference(trial)) {
    plan.attachments = {trial.folder() / k_reference_patch};
    platform::write_file(plan.attachments.front(), commits.patch(base, fixed));
  }
  const std::vector<fs::path> hidden = hidden_paths(trial);
  core::Run run = trial.start(std::move(plan));
  git::seal(engine::RunSite(trial.engine(), run).shadow, hidden);

  Check before = test(trial, run, "before", commits.overlaid(base, tests));
  if (before.status == Verdict::passed) {
    before.status = Verdict::error;
    before.reason = "the hidden tests pass without a fix, so they prove nothing";
    return {.checks = {before}};
  }
  before.status = Verdict::passed;
  before.reason = "without a fix, " + before.reason;
  Check reference = test(trial, run, "reference", commits.overlaid(fixed, tests));
  if (reference.status != Verdict::passed) {
    reference.status = Verdict::error;
    reference.reason = "even with the reference fix, " + reference.reason;
    return {.checks = {before, reference}};
  }

  trial.engine().change_run(run.id, [](engine::RunEdit& edit) { core::set_paused(edit.state, false); });
  run = trial.wait(run.id);
  Grade grade{.checks = {before, reference, ending_check(trial.engine(), trial.setting(), run)},
              .content = {{"tree", run.tree}}};
  if (grade.checks.back().status == Verdict::passed) {
    grade.checks.push_back(test(trial, run, "after", commits.overlaid(run.tip, tests)));
    grade.score = grade.checks.back().status == Verdict::passed ? 1 : 0;
  }
  return grade;
}

} // namespace

Kind coding_kind() {
  return {
      .name = "coding",
      .marker = "hidden_tests",
      .keys = {"request", "needs", "repository", "setup", "allowed_paths", "hidden_tests", "reference"},
      .load = [](const config::Field& root) -> std::unique_ptr<Case> { return std::make_unique<CodingCase>(root); }};
}

} // namespace agentd::evals
