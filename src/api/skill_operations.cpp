#include "agentd/api/call.hpp"
#include "agentd/api/skill_views.hpp"
#include "agentd/config/builtin_settings.hpp"
#include "agentd/config/user_config.hpp"
#include "agentd/skills/install.hpp"
#include "agentd/skills/skill_folder.hpp"
#include "agentd/skills/sources.hpp"
#include "agentd/util/crypto.hpp"

namespace agentd::api {
namespace {

constexpr std::size_t k_most_skill_files_shown = 1000;

skills::Shelves shelves_for(const Call& call) {
  return skills::shelves_of(call.environment(), call.engine.repository().root, call.text("agent"));
}

skills::Origin scope_of(const Call& call) {
  return from_name<skills::Origin>(call.text("scope")).value_or(skills::Origin::global);
}

Json list_skills(Call& call) {
  const skills::Shelves shelves = shelves_for(call);
  return skill_list_view(skills::survey_skills(shelves), shelves);
}

Json get_skill(Call& call) {
  const skills::Shelves shelves = shelves_for(call);
  return skill_view(skills::skill_named(shelves, call.text("name")), shelves);
}

Json add_skills(Call& call) {
  if (call.text("source").empty() == call.text("zip_base64").empty()) {
    throw bad_input("invalid_argument", R"(give either "source" or "zip_base64")");
  }
  const skills::Shelves shelves = shelves_for(call);
  skills::Addition addition{call.text("source"),  call.texts("names"), scope_of(call),
                            call.flag("replace"), call.environment(),  call.request.stop};
  const platform::TemporaryFolder upload(fs::temp_directory_path());
  if (addition.source.empty()) {
    addition.source = upload.path() / "upload.zip";
    platform::write_file(addition.source, from_base64(call.text("zip_base64")));
  } else if (addition.source.starts_with("~/")) {
    addition.source = shelves.home / addition.source.substr(2);
  } else if (!skills::is_git_url(addition.source)) {
    addition.source = shelves.checkout / addition.source;
  }
  return skill_list_view(skills::add_skills(shelves, addition), shelves);
}

Json remove_skill(Call& call) {
  const skills::Shelves shelves = shelves_for(call);
  return skill_list_view({skills::remove_skill(shelves, scope_of(call), call.text("name"))}, shelves)["items"][0];
}

} // namespace

Json skill_list_view(const std::vector<skills::Skill>& found, const skills::Shelves& shelves) {
  const auto user = config::user_config_in_force(shelves.user_config);
  const auto& settings = user->agent(shelves.agent).builtin;
  const Strings disabled = split(lower(settings ? join(settings->disabled_skills, "\n") : ""), '\n');
  Json items = Json::array();
  for (const skills::Skill& skill : found) {
    items.push_back({{"name", skill.name},
                     {"description", skill.description},
                     {"origin", skill.origin},
                     {"folder", skill.entry.string()},
                     {"warnings", skill.warnings},
                     {"enabled", skill.problem.empty() && !contains(disabled, lower(skill.name))},
                     {"problem", skill.problem}});
  }
  return whole_list(std::move(items));
}

Json skill_view(const skills::Skill& skill, const skills::Shelves& shelves) {
  Json view = skill_list_view({skill}, shelves)["items"][0];
  view["files"] = skills::skill_files(skill, k_most_skill_files_shown);
  try {
    view["text"] = skills::skill_text(skill);
  } catch (const Error&) {
    view["text"] = ""; // Its `problem` says why.
  }
  return view;
}

std::vector<Operation> skill_operations() {
  const Parameter name{"name", Type::text, "The skill's name.", true};
  const Parameter agent{"agent", Type::text, "A built-in agent; by default `builtin`."};
  const Parameter scope{"scope", Type::text, "Whose folder; by default global.", false, {"global", "project", "agent"}};
  return {
      {.name = "list_skills",
       .summary = "The skills that an agent has, and those that cannot be read.",
       .route = "GET /skills",
       .parameters = {agent},
       .reply = "Skill[]",
       .handler = list_skills},
      {.name = "get_skill",
       .summary = "A skill with its SKILL.md and the names of its files.",
       .route = "GET /skills/{name}",
       .parameters = {name, agent},
       .reply = "Skill",
       .handler = get_skill},
      {.name = "add_skills",
       .summary = "Add the skills of a folder, a zip file or a git repository: all of them, or else none.",
       .route = "POST /skills",
       .parameters = {{"source", Type::text, "A git URL, or a folder or zip file: absolute, or from the checkout."},
                      {"zip_base64", Type::text, "A zip file's content, in place of a source."},
                      {"names", Type::texts, "Add only these of its skills."},
                      scope,
                      agent,
                      {"replace", Type::boolean, "Replace skills of the same names."}},
       .reply = "Skill[]",
       .status = 201,
       .handler = add_skills},
      {.name = "remove_skill",
       .summary = "Delete a skill's folder.",
       .route = "DELETE /skills/{name}",
       .parameters = {name, scope, agent},
       .reply = "Skill",
       .handler = remove_skill},
  };
}

} // namespace agentd::api
