#pragma once

#include "agentd/core/evidence.hpp"

namespace agentd::core {

constexpr std::size_t k_most_quotations = 500;

struct Quotation {
  std::string text;
  Strings ids; ///< Those cited right after it; if none, those in its sentence; if none, those in its paragraph.
};

/// What a paragraph puts between quotation marks of any language. A term of one or two words is no quotation.
/// It stops at one more than `k_most_quotations`.
std::vector<Quotation> quotations_in(const std::string& paragraph);

/// What a block quote says, without the line that names its source.
std::string quoted_in_block(const std::string& block);

/// Whether the title or one snippet has these words in this order. Case and punctuation may differ, and an ellipsis
/// stands for any words.
bool is_quoted_from(const std::string& quotation, const Evidence& source);

} // namespace agentd::core
