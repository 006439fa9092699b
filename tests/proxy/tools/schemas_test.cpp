#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "proxy/tools/arguments.h"
#include "proxy/tools/lowering.h"
#include "tests/proxy/tools/fixtures.h"

namespace mcpd::tools {
namespace {

using ::testing::HasSubstr;
using testing::parsed;

json::value schema_with(std::string_view parameter, std::string_view definitions = "{}") {
  return parsed(
      fmt::format(R"({{"properties": {{"x": {}}}, "$defs": {}}})", parameter, definitions));
}

std::string lowered(std::string_view parameter, std::string_view definitions = "{}") {
  return to_json(lower(schema_with(parameter, definitions)).at("properties").at("x"));
}

// The value of "x" once conformed, or the error.
std::string conformed(std::string_view value, std::string_view parameter) {
  const auto result = conform({{"x", parsed(value)}}, schema_with(parameter));
  if (!result) return result.error();
  return result->contains("x") ? to_json(result->at("x")) : "left out";
}

// Each level holds the next twice.
json::value doubling(std::string_view level) {
  json::object definitions{{"d60", {{"type", "integer"}}}};
  for (int i = 0; i < 60; ++i) {
    const std::string next = fmt::format(R"({{"$ref": "#/$defs/d{}"}})", i + 1);
    definitions[fmt::format("d{}", i)] = parsed(fmt::format(fmt::runtime(level), next));
  }
  return schema_with(R"({"$ref": "#/$defs/d0"})", to_json(definitions));
}

TEST(Lowering, InlinesReferences) {
  EXPECT_EQ(lowered(R"({"$ref": "#/$defs/a%20b", "description": "Mine"})",
                    R"({"a b": {"type": "integer", "description": "Its"}, "unused": {}})"),
            R"({"type":"integer","description":"Mine"})");
  EXPECT_EQ(lowered(R"({"allOf": [{"properties": {"a": {"const": 1}}, "required": ["a", "z"]},
                                  {"properties": {"b": {"type": "STRING"}, "c": false}}]})"),
            R"({"type":"object","properties":{"a":{"type":"integer","enum":[1]},)"
            R"("b":{"type":"string"}},"required":["a"]})");
}

TEST(Lowering, SaysWhatOllamaWouldDrop) {
  EXPECT_EQ(lowered(R"({"type": "integer", "description": "Rows.", "minimum": 1, "default": 10,
                        "maximum": 9007199254740991, "title": "X"})"),
            R"-({"type":"integer","description":"Rows. (min 1, default 10)"})-");
  EXPECT_EQ(lowered(R"({"type": "object", "additionalProperties": {"type": "integer"}})"),
            R"-({"type":"object","description":"(values of type integer)"})-");
  EXPECT_EQ(lowered(R"({"description": "Rows.", "anyOf": [{"type": "integer", "minimum": 1}]})"),
            R"-({"type":"integer","description":"Rows. (min 1)"})-");
}

TEST(Lowering, WritesAlternativesAsSimplyAsItCan) {
  EXPECT_EQ(lowered(R"({"anyOf": [{"type": "string", "format": "date"}, {"type": "null"}]})"),
            R"-({"type":"string","description":"(format date)"})-");
  EXPECT_EQ(lowered(R"({"oneOf": [{"const": "a"}, {"const": "b"}]})"),
            R"({"type":"string","enum":["a","b"]})");
  EXPECT_EQ(lowered(R"({"oneOf": [{"type": "string"}, {"type": "integer"}]})"),
            R"({"type":["string","integer"]})");
  EXPECT_EQ(lowered(R"({"oneOf": [{"type": "string"}, {"items": {"type": "string"}}]})"),
            R"({"type":["string","array"],"anyOf":[{"type":"string"},)"
            R"({"type":"array","items":{"type":"string"}}]})");
  EXPECT_EQ(lowered(R"({"prefixItems": [{"type": "number"}, {"type": "number"}]})"),
            R"({"type":"array","items":{"type":"number"}})");
}

TEST(Lowering, KeepsTheParametersOfAlternativesAtTheRoot) {
  EXPECT_EQ(to_json(lower(parsed(R"({"oneOf": [
              {"properties": {"id": {"type": "integer"}}, "required": ["id"]},
              {"properties": {"url": {"type": "string"}}, "required": ["url"]}]})"))),
            R"({"type":"object","properties":{"id":{"type":"integer"},"url":{"type":"string"}}})");
}

TEST(Lowering, ShowsAllChoicesOrNone) {
  json::array choices;
  for (int i = 0; i < 500; ++i) choices.push_back(json::object{{"const", i}});
  EXPECT_EQ(lowered(to_json(json::object{{"oneOf", choices}})), R"({"type":"integer"})");
}

TEST(Lowering, RecursionEndsWithAType) {
  EXPECT_EQ(lowered(R"({"$ref": "#/$defs/n"})",
                    R"({"n": {"type": "object", "properties": {"next": {"$ref": "#/$defs/n"}}}})"),
            R"({"type":"object","properties":{"next":{"type":"object"}}})");
  EXPECT_THAT(lowered(R"({"$ref": "#/properties/x"})"), HasSubstr(R"("type":["string",)"));
}

TEST(Schemas, ThatExplodeAreBounded) {
  for (const auto level :
       {R"({{"properties": {{"a": {0}, "b": {0}}}}})", R"({{"anyOf": [{0}, {0}]}})",
        R"({{"allOf": [{0}, {0}]}})", R"({{"prefixItems": [{0}, {0}]}})"}) {
    const json::value schema = doubling(level);
    EXPECT_LT(to_json(lower(schema)).size(), 10'000) << level;
    EXPECT_TRUE(conform({{"x", "text"}}, schema)) << level;
  }
}

TEST(Arguments, TakeTheSchemasTypesWhereNothingIsLost) {
  EXPECT_EQ(conformed(R"(" 3")", R"({"type": "integer"})"), "3");
  EXPECT_EQ(conformed(R"("-0.5")", R"({"type": "number"})"), "-0.5");
  EXPECT_EQ(conformed(R"("True")", R"({"type": "boolean"})"), "true");
  EXPECT_EQ(conformed("42", R"({"type": "string"})"), R"("42")");
  EXPECT_EQ(conformed(R"("['1', 2]")", R"({"type": "array", "items": {"type": "integer"}})"),
            "[1,2]");
  EXPECT_EQ(conformed(R"("a")", R"({"type": "array"})"), R"(["a"])");
  EXPECT_EQ(conformed(R"("{\"a\": 1}")", R"({"type": "object"})"), R"({"a":1})");
  EXPECT_EQ(conformed(R"("HIGH")", R"({"enum": ["low", "high"]})"), R"("high")");
  EXPECT_EQ(conformed(R"("2")", R"({"anyOf": [{"type": "integer"}, {"type": "null"}]})"), "2");
  EXPECT_EQ(conformed("null", R"({"type": "string"})"), "left out");
}

TEST(Arguments, ThatAreValidAreLeftAlone) {
  EXPECT_EQ(conformed(R"("007")", R"({"type": ["integer", "string"]})"), R"("007")");
  EXPECT_EQ(conformed(R"("7")", R"({"anyOf": [{"type": "integer"}, {"type": "string"}]})"),
            R"("7")");
  EXPECT_EQ(conformed("null", R"({"type": "string", "nullable": true})"), "null");
  EXPECT_EQ(conformed(R"(["a"])", R"({"type": "array", "enum": ["a", "b"]})"), R"(["a"])");
  EXPECT_EQ(conform({{"a", 1}}, parsed(R"({"type": "string"})")), (json::object{{"a", 1}}));
  EXPECT_EQ(conformed("2.0", R"({"type": "integer", "enum": [2]})"), "2");
  EXPECT_EQ(conformed(R"("éé")", R"({"maxLength": 2, "pattern": "^(a+)+$"})"), R"("éé")");
  EXPECT_EQ(conformed("{}", R"({"properties": {"n": {"default": 5}}})"), "{}");
}

TEST(Arguments, AreNotConvertedAtALoss) {
  for (const auto* value :
       {R"("007")", R"("3 days")", "2.5", R"("")", "true", R"("123456789012345678901234")"}) {
    EXPECT_THAT(conformed(value, R"({"type": "integer"})"),
                HasSubstr(R"("x" must be of type integer)"));
  }
  EXPECT_THAT(conformed("1.10", R"({"type": "string"})"), HasSubstr("must be of type string"));
  EXPECT_THAT(conformed(R"("[1, 2")", R"({"type": "array"})"), HasSubstr("must be of type array"));
}

TEST(Arguments, AreNotForcedIntoAnotherAlternative) {
  EXPECT_EQ(
      conformed("{}", R"({"anyOf": [{"type": "string"}, {"type": "object", "required": ["id"]}]})"),
      R"("x.id" is required)");
  EXPECT_THAT(conformed("5", R"({"type": "array", "items": {"$ref": "#/properties/x"}})"),
              HasSubstr("must be of type array"));
}

TEST(Arguments, ErrorsNameTheField) {
  EXPECT_EQ(conformed("[{}]", R"({"items": {"required": ["id"]}})"), R"("x[0].id" is required)");
  EXPECT_EQ(conformed("0", R"({"minimum": 1})"), R"("x" must be at least 1)");
  EXPECT_EQ(conformed(R"("c")", R"({"enum": ["a", "b"]})"), R"("x" must be one of ["a","b"])");
  EXPECT_EQ(conformed(R"({"q": 1})", R"({"properties": {"a": {}}, "additionalProperties": false})"),
            R"("x.q" is not a known field; the fields are ["a"])");
}

TEST(Arguments, KeysAreRespeltUnlessAnyKeyIsWelcome) {
  EXPECT_EQ(conformed(R"({"maxLines": 1})", R"({"properties": {"max_lines": {}}})"),
            R"({"max_lines":1})");
  EXPECT_EQ(conformed(R"({"ID": 1})", R"({"properties": {"id": {}}, "additionalProperties": {}})"),
            R"({"ID":1})");
  EXPECT_EQ(conformed(R"({"ID": 1, "id": 2})", R"({"properties": {"id": {}}})"),
            R"({"ID":1,"id":2})");
}

json::value any_json(int depth) {
  static const std::vector<std::string> words = {
      "type",        "properties", "items",    "anyOf",  "oneOf",   "allOf",
      "enum",        "const",      "required", "$ref",   "#",       "#/properties",
      "description", "object",     "array",    "string", "minimum", "prefixItems"};
  const int kind = *rc::gen::resize(100, rc::gen::inRange(0, depth > 0 ? 9 : 4));
  if (kind == 0) return *rc::gen::arbitrary<bool>();
  if (kind == 1) return *rc::gen::element<json::value>(nullptr, 1.5);
  if (kind <= 3) return json::string(*rc::gen::elementOf(words));
  if (kind == 4) return json::array{any_json(depth - 1), any_json(depth - 1)};
  json::object object;
  for (int i = 0; i < 4; ++i) object[*rc::gen::elementOf(words)] = any_json(depth - 1);
  return object;
}

void assert_typed(const json::value& schema) {
  const JsonView view = schema;
  RC_ASSERT(!view["type"].text().empty() || !view["type"].array().empty());
  for (const auto& [name, property] : view["properties"].object()) assert_typed(property);
  for (const json::value& option : view["anyOf"].array()) assert_typed(option);
  if (view["items"]) assert_typed(view["items"].value());
}

TEST(Schemas, OfAnyShapeAreLoweredAndChecked) {
  EXPECT_TRUE(rc::check([] {
    const json::value schema{{"properties", {{"x", any_json(3)}, {"y", any_json(3)}}}};
    assert_typed(lower(schema));
    assert_typed(lower(any_json(2)));
    if (const auto once = conform({{"x", any_json(2)}}, schema)) RC_ASSERT(!once->contains("y"));
  }));
}

}  // namespace
}  // namespace mcpd::tools
