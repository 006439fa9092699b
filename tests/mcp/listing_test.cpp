#include "mcp/listing.h"

#include <gmock/gmock.h>

namespace mcpd::mcp {
namespace {

using ::testing::ElementsAre;
using ::testing::Field;

TEST(Pages, AnEmptyCursorCountsAndARepeatedOneEnds) {
  Pages pages("tools");
  EXPECT_EQ(pages.add({{"tools", {1, 2}}, {"nextCursor", ""}}), "");
  EXPECT_EQ(pages.add({{"tools", "not a list"}, {"nextCursor", "b"}}), "b");
  EXPECT_EQ(pages.add({{"tools", {3, 4}}, {"nextCursor", ""}}), std::nullopt);
  EXPECT_EQ(to_json(std::move(pages).whole()), R"({"tools":[1,2,3,4]})");
}

TEST(Pages, EndlessCursorsEnd) {
  Pages pages("tools");
  int count = 1;
  while (pages.add({{"nextCursor", std::to_string(count)}})) ++count;
  EXPECT_EQ(count, 1000);
}

TEST(ReadTools, KeepsWhatCanBeCalledAndAssumesTheWorstWithoutHints) {
  const json::value listed = *parse_json(R"([
    {"name": "plain", "annotations": {"readOnlyHint": "true"}}, {"name": "plain"}, {"name": 7}, 7,
    {"name": "task", "execution": {"taskSupport": "required"}},
    {"name": "safe", "annotations": {"readOnlyHint": true, "openWorldHint": false}}])");
  EXPECT_THAT(read_tools(listed.get_array(), false),
              ElementsAre(Tool{.name = "plain", .read_only = false, .open_world = true},
                          Tool{.name = "safe", .read_only = true, .open_world = false}));
}

TEST(ResourceTools, GiveWayToTheServersOwnNames) {
  Catalog catalog{.tools = {{.name = "read_resource"}}};
  add_resource_tools(catalog);
  EXPECT_THAT(catalog.tools,
              ElementsAre(Field(&Tool::name, "read_resource"), Field(&Tool::name, "list_resources"),
                          Field(&Tool::name, "mcp_read_resource")));
  EXPECT_EQ(resource_tool(catalog, "read_resource"), ResourceTool::none);
  EXPECT_EQ(resource_tool(catalog, "mcp_read_resource"), ResourceTool::read);
}

}  // namespace
}  // namespace mcpd::mcp
