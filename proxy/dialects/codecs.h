#pragma once

#include "proxy/dialects/dialect.h"
#include "proxy/dialects/members.h"

// What the dialects are made of. Each `decode_` may throw Untranslated.
namespace mcpd::dialects {

Decoded decode_chat(Members body);
Decoded decode_generate(Members body);
Decoded decode_chat_completions(Members body);
Decoded decode_responses(Members body);
Decoded decode_messages(Members body);

// `echo` holds the settings of the request that a response repeats.
std::unique_ptr<Encoder> make_responses_encoder(bool stream, const json::object& echo);
std::unique_ptr<Encoder> make_messages_encoder(bool stream);

std::string ollama_error(int status, std::string_view message);
std::string openai_error(int status, std::string_view message);
std::string anthropic_error(int status, std::string_view message);

}  // namespace mcpd::dialects
