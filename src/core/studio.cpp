#include "agentd/core/studio.hpp"

#include <algorithm>

namespace agentd::core {

const Member* Studio::find_member(std::string_view member_name) const {
  const auto is_it = [&](const Member& member) { return lower(member.name) == lower(member_name); };
  const auto found = std::ranges::find_if(members, is_it);
  return found != members.end() ? &*found : is_it(leader) ? &leader : nullptr;
}

} // namespace agentd::core
