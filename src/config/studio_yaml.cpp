#include "agentd/config/studio_file.hpp"

#include <yaml-cpp/yaml.h>

namespace agentd::config {
namespace {

void put(YAML::Emitter& out, const char* key, const std::string& text) {
  out << YAML::Key << key << YAML::Value;
  if (text.find('\n') != std::string::npos && printable(text) == text) {
    out << YAML::Literal;
  }
  out << text;
}

void put(YAML::Emitter& out, const char* key, const Strings& texts) {
  out << YAML::Key << key << YAML::Value << (texts.empty() ? YAML::Flow : YAML::Block) << texts;
}

void put(YAML::Emitter& out, const core::Member& member) {
  out << YAML::BeginMap;
  put(out, "name", member.name);
  put(out, "description", member.description);
  put(out, "agent", member.agent);
  put(out, "instructions", member.instructions);
  put(out, "soul", member.soul);
  put(out, "lessons", core::texts_of(member.lessons));
  put(out, "skills", member.skills);
  out << YAML::EndMap;
}

} // namespace

std::string studio_as_yaml(const core::Studio& studio) {
  YAML::Emitter out;
  out << YAML::BeginMap;
  put(out, "name", studio.name);
  put(out, "revision", std::to_string(studio.revision));
  put(out, "scenario", studio.scenario);
  put(out, "capabilities", core::texts_of(studio.capabilities));
  put(out, "recent_topics", core::texts_of(studio.recent_topics));
  put(out, "user_facts", core::texts_of(studio.user_facts));
  out << YAML::Key << "leader" << YAML::Value;
  put(out, studio.leader);
  out << YAML::Key << "members" << YAML::Value << YAML::BeginSeq;
  for (const core::Member& member : studio.members) {
    put(out, member);
  }
  out << YAML::EndSeq << YAML::Key << "skills" << YAML::Value << YAML::BeginSeq;
  for (const core::StudioSkill& skill : studio.skills) {
    out << YAML::BeginMap;
    put(out, "name", skill.name);
    put(out, "description", skill.description);
    put(out, "instructions", skill.instructions);
    out << YAML::EndMap;
  }
  out << YAML::EndSeq << YAML::EndMap;
  return std::string(out.c_str()) + "\n";
}

} // namespace agentd::config
