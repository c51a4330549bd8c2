#include "agentd/core/stored_text.hpp"
#include "agentd/util/json.hpp"
#include "agentd/util/json_text.hpp"
#include "catch.hpp"

#include <random>

using namespace agentd;

namespace {

std::string awkward_text(std::mt19937& random) {
  static const Strings pieces = {"a",    "src/**", "\"", "\\", "\n",   "\t", std::string(1, '\0'),
                                 "\x7f", "é",      "页", "😀", "\xff", ",",  "\xe9\xa1"};
  std::string text;
  for (auto left = random() % 4; left > 0; --left) {
    text += pieces[random() % pieces.size()];
  }
  return text;
}

Json awkward_value(std::mt19937& random, int depth) {
  const Json scalars = {nullptr, true, false, 0, INT64_MIN, UINT64_MAX, 0.0, 0.1 + 0.2, 1e300, awkward_text(random)};
  const auto kind = depth == 0 ? 0 : random() % 3;
  if (kind == 0) {
    return scalars[random() % scalars.size()];
  }
  Json value = kind == 1 ? Json::array() : Json::object();
  for (auto left = random() % 4; left > 0; --left) {
    (kind == 1 ? value.emplace_back() : value[awkward_text(random)]) = awkward_value(random, depth - 1);
  }
  return value;
}

std::string by_library(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

/// The text must mean the same to `from_json` as to `from_text`, and give the record back.
template <typename Record>
void check_round_trip(const Record& record) {
  const std::string text = core::to_text(record);
  Record read;
  core::from_text(text, read);
  CHECK(by_library(read) == by_library(record));
  CHECK(by_library(Json::parse(text).get<Record>()) == by_library(record));
}

} // namespace

TEST_CASE("dump_json gives the same bytes as the JSON library") {
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    const Json value = awkward_value(random, 3);
    REQUIRE(dump_json(value) == by_library(value));
  }
}

TEST_CASE("an object written as text is the object, also as a sealed part of another") {
  std::mt19937 random(3);
  for (int round = 0; round < 200; ++round) {
    const std::string text = awkward_text(random);
    const Strings texts(round % 3, text);
    const Json value = awkward_value(random, 2);
    ObjectText object(ObjectText().text("a", text).finish());
    object.texts("b", texts)
        .number("c", -round)
        .flag("d", round % 2 == 0)
        .json("e", value)
        .written("f", ObjectText().finish());
    const Json expected = {{"a", text},           {"b", texts}, {"c", -round},
                           {"d", round % 2 == 0}, {"e", value}, {"f", Json::object()}};
    REQUIRE(dump_json(Json::array({object.seal()})) == by_library(Json::array({expected})));
  }
}

TEST_CASE("a record's stored text agrees with its JSON form") {
  std::mt19937 random(2);
  const auto text = [&] { return awkward_text(random); };
  for (int round = 0; round < 100; ++round) {
    const double cost = round % 2 * std::uniform_real_distribution<>(0, 9)(random);
    check_round_trip(core::Card{.id = text(),
                                .role = core::Role::verifier,
                                .objective = text(),
                                .allowed_paths = {text(), text()},
                                .may_spawn_subagents = true,
                                .timeout_ms = INT64_MAX,
                                .budget = {cost, 7}});
    check_round_trip(core::Task{.id = text(), .dependencies = {text()}, .phase = core::Phase::merging, .attempts = 2});

    core::Run run{.title = text(), .settings = {.verify = {text()}}, .request = core::Request{.text = text()}};
    run.waivers = {{.gate = core::GateId::review, .reason = text()}};
    run.gates[core::GateId::verify] = {core::GateStatus::failed, core::Basis::observed, text(), true};
    run.spent.known_cost_usd = cost;
    run.counts = {{"total", round}, {"a\"b", 1}};
    check_round_trip(run);
    CHECK(Json::parse(core::to_text(run)) == Json::parse(by_library(run)));
  }
}

TEST_CASE("a task's stored text leaves out what is empty, and a field of the wrong type is refused") {
  CHECK(core::to_text(core::Task{.id = "a"}) == R"({"id":"a","role":"Worker","max_attempts":1,"status":"pending"})");
  core::Task task;
  CHECK_THROWS(core::from_text(R"({"attempts":"two"})", task));
  CHECK_THROWS(core::from_text(R"({"status":"asleep"})", task));
  CHECK_THROWS(core::from_text(R"({"id":"a")", task));
}
