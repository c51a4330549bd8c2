#pragma once

#include "agentd/store/reader.hpp"

namespace agentd::engine {

struct RunSite;

enum class Place { worktree, checkout };

/// The parts of a prompt that come from files, not from the store.
struct Exhibits {
  std::string change;
  std::string attachments;
};

/// What an agent is told: its role, its card, its dependencies' results, and `feedback` on its last attempt.
std::string make_prompt(store::Reader& reader, const core::Run& run, const core::Card& card,
                        const std::string& feedback, Place place = Place::worktree, const Exhibits& exhibits = {});

/// The files that changed from the commit `from` to `tree`, and as much of the diff as fits a prompt.
std::string describe_change(const RunSite& site, const std::string& from, const std::string& tree);

/// For any task of a request: the user's words and answers, its member, and what a Planner or Leader needs beside.
std::string request_sections(store::Reader& reader, const core::Run& run, const core::Card& card);

/// For a task of an approved research: its aims and, for whoever judges or writes, the evidence.
std::string research_sections(store::Reader& reader, const core::Run& run, const core::Card& card);

std::string prompt_template(const std::string& name);

/// "" for an empty body.
std::string prompt_section(std::string_view title, std::string_view body);
std::string prompt_list(std::string_view label, const Strings& items);

} // namespace agentd::engine
