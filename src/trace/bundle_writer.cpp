#include "agentd/core/json.hpp"
#include "agentd/delivery/report.hpp"
#include "agentd/engine/run_site.hpp"
#include "agentd/git/tree_files.hpp"
#include "agentd/platform/clock.hpp"
#include "agentd/platform/listing.hpp"
#include "agentd/platform/walk.hpp"
#include "agentd/platform/zip.hpp"
#include "agentd/store/state_text.hpp"
#include "agentd/store/trace.hpp"
#include "agentd/trace/bundle.hpp"
#include "agentd/trace/formats.hpp"
#include "agentd/util/version.hpp"

#include <future>

namespace agentd::trace {
namespace {

constexpr std::size_t k_block_bytes = 1U << 16U;
constexpr std::size_t k_largest_zip = 256U << 20U;
constexpr int k_most_tasks_in_report = 1000;
constexpr int k_most_tasks_with_folders = 100; // Making thousands of files would take longer than all the rest.
constexpr std::size_t k_largest_attempt_file = 256U << 20U;

enum class Content { json, text, bytes };

/// Fills a folder, and notes each file in the manifest.
class Writer {
public:
  Writer(engine::Engine& engine, const std::string& run_id, fs::path folder, const BundleOptions& options)
      : m_engine(engine), m_site(engine, engine.read_run(run_id)), m_folder(std::move(folder)), m_options(options),
        m_masker(options.masked ? Masker::for_run(engine, m_site.run, options.caller) : Masker(Strings())) {}

  Json write() {
    // First, as the report of a checkout run looks at its files, which may add events.
    write_report();
    m_engine.store().read([&](store::Reader& reader) {
      m_site.run = reader.run(m_site.run.id);
      // Files and objects only grow, so from here on they hold all that this view of the store names.
      auto files = std::async(std::launch::async, [&] {
        copy_attempts();
        copy_run_folder();
        copy_snapshots();
      });
      auto objects = std::async(std::launch::async, &Writer::pack_objects, this,
                                store::objects_of_attempts(reader, m_site.run.id));
      write_records(reader);
      files.get();
      objects.get();
    });
    const core::Run& run = m_site.run;
    m_manifest.update({{"format", k_bundle_format},
                       {"version", k_bundle_version},
                       {"agentd", version()},
                       {"run", run.id},
                       {"exported_at", platform::timestamp()},
                       {"ended", run.has_ended()},
                       {"has_base", m_options.with_base}});
    platform::write_file(m_folder / k_manifest_file, dump_json(m_manifest, 1) + "\n");
    return std::move(m_manifest);
  }

private:
  int task_count() const { return m_site.run.counts.contains("total") ? m_site.run.counts.at("total") : 0; }

  /// `produce` must not split a secret, or a JSON string, between two pieces.
  void add_file(const std::string& path, Content content, const std::function<void(const Sink&)>& produce) {
    const platform::Descriptor file = platform::open_for_append(m_folder / path);
    Digest digest;
    std::string block;
    bool was_masked = false;
    const auto flush = [&] {
      if (m_options.stop.stop_requested()) {
        throw conflict("stopped", "the export was stopped");
      }
      if (content != Content::bytes &&
          (content == Content::json ? m_masker.mask_json(block) : m_masker.mask_text(block))) {
        was_masked = true;
      }
      digest.add(block);
      file.write(block);
      block.clear();
    };
    produce([&](std::string_view piece) {
      if (block.append(piece).size() >= k_block_bytes) {
        flush();
      }
    });
    flush();
    const std::lock_guard noting(m_noting);
    m_manifest["files"][path] = digest.finish();
    if (was_masked) {
      m_manifest["masked"].push_back(path);
    }
  }

  void write_records(store::Reader& reader) {
    const std::string id = m_site.run.id;
    std::optional<Trace> trace;
    add_file("events.jsonl", Content::json, [&](const Sink& sink) {
      trace.emplace(make_trace(reader, m_site.repository, id, m_masker, [&](std::string_view event) {
        sink(event);
        sink("\n");
      }));
    });
    auto spans = std::async(std::launch::async, [&] {
      add_file("trace.json", Content::bytes, [&](const Sink& sink) { write_json(*trace, trace->in_order, sink); });
    });
    add_file("state.final.json", Content::json, [&](const Sink& sink) { store::write_state(reader, id, sink); });
    spans.get();
    const std::lock_guard noting(m_noting);
    m_manifest["last_seq"] = trace->last_seq;
  }

  void write_transcript(const Sink& sink) {
    constexpr std::int64_t k_page = 200;
    sink(fmt::format("# {}\n", first_line(m_site.run.title)));
    m_engine.store().read([&](store::Reader& reader) {
      for (auto page = reader.messages(m_site.run.id, "", 0, k_page); !page.empty();
           page = reader.messages(m_site.run.id, "", page.back().id, k_page)) {
        for (const core::Message& message : page) {
          if (message.role <= core::Speaker::assistant && !trim(message.text).empty()) {
            sink(fmt::format("\n## {} ({})\n\n{}\n", name_of(message.role), message.task_id, message.text));
          }
        }
      }
    });
  }

  std::optional<std::string> research_report() const {
    try {
      return git::TreeFiles(m_site.shadow, m_site.run.tree).read("report.md", platform::k_max_file_bytes);
    } catch (const Error& error) {
      if (error.code() != "unknown_file") {
        throw;
      }
      return std::nullopt;
    }
  }

  /// The whole report needs every card and attempt in memory at once.
  std::string short_report() const {
    const core::Run& run = m_site.run;
    std::string text =
        fmt::format("# {}\n\n{} is {}. With {} tasks, only its gates are listed here; `agentd report {}` "
                    "has the rest.\n\n",
                    first_line(run.title), run.id, name_of(run.status), task_count(), run.id);
    for (const core::GateId id : core::k_all_gates) {
      const core::Gate& gate = run.gates[id];
      text +=
          fmt::format("- {}: {} (basis {}): {}\n", name_of(id), name_of(gate.status), name_of(gate.basis), gate.reason);
    }
    return text;
  }

  void write_report() {
    const core::Run& run = m_site.run;
    add_file("report.md", Content::text, [&](const Sink& sink) {
      if (run.is_chat()) {
        write_transcript(sink);
      } else if (const auto report = run.research ? research_report() : std::nullopt) {
        sink(*report);
      } else if (task_count() > k_most_tasks_in_report) {
        sink(short_report());
      } else {
        sink(text_member(delivery::make_report(m_engine, run.id), "markdown"));
      }
    });
  }

  void copy(const std::string& path, Content content) {
    add_file("run/" + path, content, [&](const Sink& sink) {
      const fs::path source = m_site.folder() / path;
      if (content == Content::bytes) {
        read_in_blocks(source, sink);
        return;
      }
      const bool has_lines = path.ends_with(".jsonl");
      std::string pending;
      read_in_blocks(source, [&](std::string_view block) {
        pending += block;
        if (const std::size_t end = has_lines ? block.rfind('\n') : std::string::npos; end != std::string::npos) {
          const std::size_t whole = pending.size() - block.size() + end + 1;
          sink(std::string_view(pending).substr(0, whole));
          pending.erase(0, whole);
        }
      });
      sink(pending);
    });
  }

  /// Their prompts, steps and the like. Logs are bulk, and results are in the state.
  void for_each_attempt_file(const std::function<void(const std::string& path, Content)>& visit) const {
    platform::for_each_file_at_depth(m_site.folder() / "attempts", 2, [&](const std::string& name) {
      const bool is_left_out = name.ends_with(".log") || name.ends_with("/result.json") || name.ends_with("/result.md");
      if (const std::string path = "attempts/" + name; !is_left_out && is_attempt_file(path)) {
        visit(path, path.ends_with(".md") ? Content::text : Content::json);
      }
    });
  }

  void copy_attempts() {
    if (!m_options.with_base || task_count() <= k_most_tasks_with_folders) {
      for_each_attempt_file([&](const std::string& path, Content content) { copy(path, content); });
      return;
    }
    const std::string folder = m_site.folder() / "";
    add_file(k_attempts_file, Content::json, [&](const Sink& sink) {
      for_each_attempt_file([&](const std::string& path, Content /*unused*/) {
        const std::string text = platform::read_range(folder + path, 0, k_largest_attempt_file);
        sink(fmt::format("{{\"path\":{},\"text\":{}}}\n", dump_json(path), dump_json(text)));
      });
    });
  }

  void copy_run_folder() {
    platform::walk(m_site.folder(), [&](const std::string& path, const platform::FileStatus& status) {
      if (!status.is_plain) {
        return path == "attachments" || path == "git" || path == "git/info";
      }
      if (path.starts_with("attachments/")) {
        copy(path, Content::bytes);
      } else if (path == "git/info/exclude" || path == "git/info/attributes") {
        copy(path, Content::text);
      } else if (path.ends_with(".json") || path.ends_with(".jsonl")) {
        copy(path, Content::json);
      }
      return false;
    });
  }

  void copy_snapshots() {
    // The refs first: a turn that ends meanwhile then only adds objects that nothing names.
    for (const bool objects : {false, true}) {
      platform::walk(m_site.folder() / "snapshots.git",
                     [&](const std::string& path, const platform::FileStatus& status) {
                       const bool is_due = path.starts_with("objects") == objects;
                       if (is_due && status.is_plain && is_snapshot_data(path)) {
                         copy("snapshots.git/" + path, Content::bytes);
                       }
                       return is_due;
                     });
    }
  }

  /// Trees only. Commits would bring the repository's whole history with them, or lack their parents.
  void pack_objects(Strings names) {
    const core::Run& run = m_site.run;
    if (run.base.empty()) {
      return;
    }
    names.insert(names.end(), {run.base, run.base_tree, run.tip, run.tree});
    for (const std::string& object :
         split(m_site.refs().run({"for-each-ref", "--format=%(objectname)", engine::ref_prefix(run.id)}), '\n')) {
      names.push_back(object);
    }
    std::erase(names, "");
    std::ranges::sort(names);
    names.erase(std::unique(names.begin(), names.end()), names.end());

    const git::Git git = m_site.shadow.git().stopped_by(m_options.stop);
    const Strings trees = split(
        git.run({"cat-file", "--buffer", "--batch-check=%(objectname)"}, join(names, "^{tree}\n") + "^{tree}\n"), '\n');
    Json tree_of = Json::object();
    Strings missing;
    std::string wanted = m_options.with_base ? "" : fmt::format("^{}\n", run.base_tree);
    for (std::size_t at = 0; at < names.size(); ++at) {
      if (trees.at(at).ends_with(" missing")) {
        missing.push_back(names[at]);
      } else {
        tree_of[names[at]] = trees[at];
        wanted += trees[at] + "\n";
      }
    }
    // git writes a pack in its folder of objects and then renames it, which works only within one file system.
    const platform::TemporaryFolder objects(m_folder);
    fs::create_directory(objects.path() / "pack");
    platform::write_file(objects.path() / "info/alternates",
                         (m_site.repository.common_dir / "objects").string() + "\n");
    const std::string name =
        git.with_variable("GIT_OBJECT_DIRECTORY", objects.path())
            .value({"pack-objects", "--quiet", "--revs", "--delta-base-offset", objects.path() / "new"}, wanted);
    fs::rename(objects.path() / fmt::format("new-{}.pack", name), m_folder / k_objects_file);
    const Json digest = Digest::of_file(m_folder / k_objects_file);
    const std::lock_guard noting(m_noting);
    m_manifest["files"][k_objects_file] = digest;
    m_manifest["trees"] = std::move(tree_of);
    m_manifest["missing"] = missing;
    m_manifest["object_format"] = run.base.size() == 64 ? "sha256" : "sha1";
  }

  engine::Engine& m_engine;
  engine::RunSite m_site;
  fs::path m_folder;
  const BundleOptions& m_options;
  Masker m_masker;
  std::mutex m_noting; ///< Several threads add to the manifest.
  Json m_manifest = {{"files", Json::object()},
                     {"trees", Json::object()},
                     {"masked", Json::array()},
                     {"missing", Json::array()},
                     {"object_format", nullptr}};
};

Error in_the_way(const fs::path& folder) {
  return bad_input("folder_not_empty", fmt::format("{} is in the way; name a new or empty folder", folder.string()));
}

} // namespace

Json write_bundle(engine::Engine& engine, const std::string& run_id, const fs::path& folder,
                  const BundleOptions& options) {
  engine.read_run(run_id);
  try {
    fs::path target = fs::weakly_canonical(folder);
    target = target.has_filename() ? target : target.parent_path();
    const bool exists = fs::exists(fs::symlink_status(target));
    if (exists && (!fs::is_directory(target) || !fs::is_empty(target))) {
      throw in_the_way(folder);
    }
    // An empty folder is filled and not replaced: it may be a mount point, or where a shell is.
    const platform::TemporaryFolder draft(exists ? target : target.parent_path());
    Json manifest = Writer(engine, run_id, draft.path(), options).write();
    if (!exists) {
      fs::rename(draft.path(), target); // This fails if anything but an empty folder has appeared there.
    } else if (std::distance(fs::directory_iterator(target), {}) > 1) {
      throw in_the_way(folder);
    } else {
      for (const fs::path& entry : std::vector<fs::path>(fs::directory_iterator(draft.path()), {})) {
        if (entry.filename() != k_manifest_file) {
          fs::rename(entry, target / entry.filename());
        }
      }
      fs::rename(draft.path() / k_manifest_file, target / k_manifest_file);
    }
    return manifest;
  } catch (const fs::filesystem_error& error) {
    throw bad_input("cannot_export", fmt::format("cannot export to {}: {}", folder.string(), error.code().message()));
  }
}

std::string zip_bundle(engine::Engine& engine, const std::string& run_id, const BundleOptions& options) {
  const platform::TemporaryFolder scratch(engine::run_folder(engine.repository(), engine.read_run(run_id).id));
  const std::string name = run_id + "-bundle";
  const fs::path file = scratch.path() / "bundle.zip";
  Json files = write_bundle(engine, run_id, scratch.path() / name, options)["files"];
  files[k_manifest_file] = nullptr;
  platform::ZipWriter zip(file);
  for (const auto& [path, digest] : files.items()) {
    const fs::path source = scratch.path() / name / path;
    zip.add(fmt::format("{}/{}", name, path), [&](const platform::BlockSink& sink) { read_in_blocks(source, sink); });
    if (fs::file_size(file) > k_largest_zip - (16U << 20U)) { // Its directory is still to come.
      throw Error(ErrorKind::too_large, "too_large",
                  fmt::format("the bundle is too large to download; use `agentd trace {} --export DIR`", run_id));
    }
  }
  zip.finish();
  return platform::read_file(file, k_largest_zip).value();
}

} // namespace agentd::trace
