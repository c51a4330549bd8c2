#include "agentd/engine/earlier_result.hpp"

#include "agentd/engine/answer.hpp"
#include "agentd/engine/run_site.hpp"

#include <algorithm>

namespace agentd::engine {
namespace {

constexpr std::size_t k_longest_quote = 16U << 10U;
constexpr std::size_t k_longest_path = 4096;
constexpr std::size_t k_most_per_text = 20000;
constexpr std::size_t k_most_per_earlier_request = 2000;
constexpr int k_most_earlier_requests = 5;

core::Quote read_quote(store::Reader& reader, const core::Run& parent, const config::Field& field) {
  core::Quote quote;
  if (field.is_map()) {
    field.allow_only({"text", "task", "file"});
    quote = {field["text"].text(), field["task"].text(), field["file"].text()};
  } else {
    quote.text = field.text();
  }
  if (quote.text.size() > k_longest_quote || quote.file.size() > k_longest_path) {
    field.fail("too_large", fmt::format("a quote may have {} bytes, and its file's name {}; select less", //
                                        k_longest_quote, k_longest_path));
  }
  if (quote.text.empty() && !(quote.task + quote.file).empty()) {
    field.fail("invalid_value", R"(a quote needs the "text" that was selected)");
  }
  if (!quote.task.empty()) {
    reader.task(parent.id, quote.task);
  }
  return quote;
}

std::string request_text_of(const core::Run& run) {
  return run.request ? run.request->text : run.title;
}

std::string passage(const std::string& label, std::string_view text) {
  return trim(text).empty() ? "" : fmt::format("{}:\n\n{}\n\n", label, quotation(head(text, k_most_per_text)));
}

/// Those of the runs that it iterates on, oldest first.
std::string earlier_requests(store::Reader& reader, const core::Run& run) {
  std::string text;
  std::optional<core::Run> earlier = reader.find_run(run.parent);
  for (int count = 0; earlier && count < k_most_earlier_requests; ++count) {
    text.insert(0, passage(fmt::format("The earlier run {} was asked", earlier->id),
                           head(request_text_of(*earlier), k_most_per_earlier_request)));
    earlier = reader.find_run(earlier->parent);
  }
  return text;
}

std::string report_of(store::Reader& reader, const core::Run& run, const std::string& task_id) {
  const core::ResultReport report = last_report(reader, run.id, task_id);
  return report.summary + "\n\n" + report.handoff_notes;
}

} // namespace

void require_work(const core::Run& parent) {
  if (parent.kind != core::RunKind::work) {
    throw bad_input("not_a_result",
                    parent.is_thread()
                        ? fmt::format("{} is a thread; name the run that it is about, {}", parent.id, parent.parent)
                        : fmt::format("{} is a conversation, not a run with a result", parent.id));
  }
}

void follow_up(RunPlan& plan, store::Reader& reader, const git::Repository& repository, const core::Run& parent,
               const config::Field& quote) {
  plan.run.parent = parent.id;
  plan.run.quote = read_quote(reader, parent, quote);
  for (const std::string& name : parent.attachments) {

    const bool is_replaced =
        std::ranges::any_of(plan.attachments, [&](const fs::path& newer) { return newer.filename() == name; });
    if (!is_replaced) {
      plan.attachments.push_back(attachments_folder(repository, parent.id) / name);
    }
  }
}

std::string describe_result(store::Reader& reader, const core::Run& run, const core::Quote& quote) {
  const Answer answer = answer_of(reader, run);
  const std::string place = !quote.file.empty()   ? "the file " + printable_line(quote.file)
                            : !quote.task.empty() ? "the report of " + quote.task
                                                  : "the answer";
  return earlier_requests(reader, run) + passage(fmt::format("The run {} was asked", run.id), request_text_of(run)) +
         passage(run.status == core::RunStatus::completed
                     ? "Its answer"
                     : fmt::format("Its status is {}, and its answer so far", name_of(run.status)),
                 answer.text) +
         (quote.task == answer.task_id ? ""
                                       : passage("The report of its task " + quote.task, //
                                                 report_of(reader, run, quote.task))) +
         passage("The user selected this part of " + place, quote.text);
}

std::string quotation(std::string_view text) {
  return quoted_lines(trim(text));
}

} // namespace agentd::engine
