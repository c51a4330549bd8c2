#pragma once

#include "agentd/memory/entries.hpp"
#include "agentd/memory/knowledge.hpp"
#include "agentd/util/json.hpp"

// The shapes that REST and `--json` share.
namespace agentd::memory {

inline void to_json(Json& out, const MemoryFile& file) {
  out = {{"name", file.name}, {"text", file.text}, {"version", file.version}, {"problem", file.problem}};
}

inline void to_json(Json& out, const Passage& passage) {
  out = {{"file", passage.file}, {"line", passage.line}, {"text", passage.text}};
}

inline void to_json(Json& out, const HeldEntry& entry) {
  out = {{"id", entry.id}, {"file", entry.file}, {"text", entry.text}};
}

inline void to_json(Json& out, const KnowledgeFile& file) {
  out = {{"path", file.path}, {"size", file.size}, {"problem", file.problem}};
}

} // namespace agentd::memory
