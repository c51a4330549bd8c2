#pragma once

#include "agentd/api/call.hpp"
#include "agentd/util/json_text.hpp"

// What the API shows of the stored records.
namespace agentd::api {

Json run_view(const core::Run& run);
Json task_view(const store::TaskRecord& record);
ObjectText write_task_view(const store::TaskRecord& record);

/// A card with every field, the default blocked paths included; `forbidden_paths` has only its own.
Json card_view(const core::Card& card);
ObjectText write_card_view(core::Card card);

/// The run as `--dry-run` and the command line show it: with all its tasks.
Json planned_run_view(const core::Run& run, const std::vector<core::Card>& cards);

/// The attempt that a call's `run`, `task` and `attempt` name.
core::Attempt chosen_attempt(const Call& call, store::Reader& reader);

constexpr std::int64_t k_default_page = 100;
constexpr std::int64_t k_largest_page = 1000;

/// A page's size and start. Fetch `size + 1` items: one more than the page shows that there is a next.
struct Paging {
  explicit Paging(const Call& call, std::int64_t default_size = k_default_page);

  template <typename Item, typename View, typename CursorAfter>
  Json page(const std::vector<Item>& items, View view, CursorAfter cursor_after) const {
    Json shown = Json::array();
    for (std::size_t at = 0; at < std::min<std::size_t>(items.size(), size); ++at) {
      shown.push_back(view(items[at]));
    }
    const bool more = shown.size() < items.size();
    return {{"items", std::move(shown)},
            {"next_cursor", more ? Json(std::to_string(cursor_after(items[size - 1]))) : Json()}};
  }

  /// For a list that is all at hand, whose cursor is an index.
  template <typename Item, typename View>
  Json page_of_whole(std::vector<Item> items, View view) const {
    const std::int64_t start = std::min(cursor.value_or(0), std::ssize(items));
    items.erase(items.begin(), items.begin() + start);
    return page(items, view, [&](const Item& /*last*/) { return start + size; });
  }

  std::int64_t size;
  std::optional<std::int64_t> cursor;
};

} // namespace agentd::api
