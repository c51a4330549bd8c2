#include "agentd/attachments/xml.hpp"

#include <cstring>
#include <exception>
#include <memory>

#include <expat.h>

namespace agentd::attachments {
namespace {

constexpr int k_deepest_element = 64;

std::string_view local_name(const char* name) {
  const char* colon = std::strchr(name, ':');
  return colon == nullptr ? name : colon + 1;
}

class XmlParser {
public:
  explicit XmlParser(const XmlListener& listener) : m_listener(listener) {
    XML_SetUserData(m_parser.get(), this);
    XML_SetElementHandler(m_parser.get(), on_open, on_close);
    XML_SetCharacterDataHandler(m_parser.get(), [](void* self, const char* text, int size) {
      guarded(self, [&](XmlParser& parser) { parser.m_text.append(text, size); });
    });
    XML_SetStartDoctypeDeclHandler(m_parser.get(), [](void* self, const char*, const char*, const char*, int) {
      static_cast<XmlParser*>(self)->give_up("it has a DOCTYPE, whose entities could make it grow without limit");
    });
  }

  /// What is wrong with the text, or "".
  std::string parse(const std::string& xml) {
    const bool parsed = XML_Parse(m_parser.get(), xml.data(), static_cast<int>(xml.size()), 1) == XML_STATUS_OK;
    if (m_thrown) {
      std::rethrow_exception(m_thrown);
    }
    return parsed || !m_problem.empty() ? m_problem : XML_ErrorString(XML_GetErrorCode(m_parser.get()));
  }

private:
  void give_up(const char* problem) {
    m_problem = problem;
    XML_StopParser(m_parser.get(), XML_FALSE);
  }

  /// No exception may pass through expat, which is C.
  template <typename Step>
  static void guarded(void* self, const Step& step) {
    auto& parser = *static_cast<XmlParser*>(self);
    try {
      if (parser.m_problem.empty()) {
        step(parser);
      }
    } catch (const std::exception&) {
      parser.m_thrown = std::current_exception();
      parser.give_up("its listener threw");
    }
  }

  static void on_open(void* self, const char* name, const char** attributes) {
    guarded(self, [&](XmlParser& parser) {
      parser.m_text.clear();
      if (++parser.m_depth > k_deepest_element) {
        parser.give_up("its elements are nested too deeply");
      } else if (parser.m_listener.on_open) {
        parser.m_listener.on_open({local_name(name), attributes});
      }
    });
  }

  static void on_close(void* self, const char* name) {
    guarded(self, [&](XmlParser& parser) {
      --parser.m_depth;
      if (parser.m_listener.on_close) {
        parser.m_listener.on_close(local_name(name), parser.m_text);
      }
      parser.m_text.clear();
    });
  }

  const XmlListener& m_listener;
  const std::unique_ptr<XML_ParserStruct, void (*)(XML_Parser)> m_parser{XML_ParserCreate(nullptr), XML_ParserFree};
  std::string m_text;
  std::string m_problem;
  std::exception_ptr m_thrown;
  int m_depth = 0;
};

} // namespace

std::string_view Tag::attribute(std::string_view wanted) const {
  for (const char** pair = attributes; *pair != nullptr; pair += 2) {
    if (local_name(pair[0]) == wanted) {
      return pair[1];
    }
  }
  return "";
}

std::string parse_xml(const std::string& xml, const XmlListener& listener) {
  return XmlParser(listener).parse(xml);
}

} // namespace agentd::attachments
