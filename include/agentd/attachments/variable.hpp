#pragma once

namespace agentd::attachments {

/// Names the folder of a run's attachments to its agents and checks, and is empty if it has none.
constexpr const char* k_folder_variable = "AGENTD_ATTACHMENTS";

} // namespace agentd::attachments
