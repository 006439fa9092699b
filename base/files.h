#pragma once

#include <filesystem>
#include <string>
#include <string_view>

// These block, and throw Error, which names the path.
namespace mcpd {

// Of a regular file.
std::string read_file(const std::filesystem::path& file, size_t max_bytes);

// Writes a file for its owner alone, and makes its folder if need be. A reader sees all of the old
// content or all of the new.
void replace_file(const std::filesystem::path& file, std::string_view content);

// Like `replace_file`, but returns false and changes nothing if the name is taken.
bool create_file(const std::filesystem::path& file, std::string_view content);

// Makes the folder if need be, and closes it to all but its owner.
void make_private_folder(const std::filesystem::path& folder);

}  // namespace mcpd
