#include "trainers/data/tables/xml_part.h"

#include <libxml/xmlreader.h>

#include <filesystem>
#include <memory>
#include <string>

#include "distributed/base/input_error.h"
#include "trainers/data/tables/zip_archive.h"

namespace lockstep {
namespace {

std::string_view View(const xmlChar* text) {
  return text == nullptr ? "" : reinterpret_cast<const char*>(text);
}

}  // namespace

struct XmlPart::Reader {
  // Exceptions cannot cross libxml2's frames.
  static int Read(void* self, char* buffer, int size) {
    try {
      return static_cast<int>(static_cast<Reader*>(self)->zip.Read(size).copy(buffer, size));
    } catch (const InputError&) {
      return -1;
    }
  }

  bool Is(int type, std::string_view element) const {
    return xmlTextReaderNodeType(xml.get()) == type &&
           View(xmlTextReaderConstLocalName(xml.get())) == element;
  }

  ZipArchive zip;
  std::unique_ptr<xmlTextReader, void (*)(xmlTextReader*)> xml{nullptr, xmlFreeTextReader};
};

XmlPart::XmlPart(const std::filesystem::path& archive, const std::string& name)
    : reader_(std::make_unique<Reader>(ZipArchive(archive))) {
  if (!reader_->zip.Find(name)) return;
  reader_->xml.reset(
      xmlReaderForIO(Reader::Read, nullptr, reader_.get(), nullptr, nullptr,
                     XML_PARSE_NONET | XML_PARSE_NO_XXE | XML_PARSE_NOERROR | XML_PARSE_NOWARNING));
  if (!reader_->xml) throw std::bad_alloc();
}

XmlPart::~XmlPart() = default;

bool XmlPart::Next() {
  const int status = reader_->xml ? xmlTextReaderRead(reader_->xml.get()) : 0;
  if (status < 0) throw InputError("the workbook is damaged; save it again, or as CSV");
  return status == 1;
}

bool XmlPart::Starts(std::string_view element) const {
  return reader_->Is(XML_READER_TYPE_ELEMENT, element);
}

bool XmlPart::Ends(std::string_view element) const {
  return reader_->Is(XML_READER_TYPE_END_ELEMENT, element);
}

std::string XmlPart::Attribute(std::string_view name) {
  xmlTextReader* const xml = reader_->xml.get();
  std::string value;
  while (xmlTextReaderMoveToNextAttribute(xml) == 1) {
    if (View(xmlTextReaderConstLocalName(xml)) == name) value = View(xmlTextReaderConstValue(xml));
  }
  xmlTextReaderMoveToElement(xml);
  return value;
}

std::string XmlPart::Text() {
  const std::unique_ptr<xmlChar, xmlFreeFunc> text(xmlTextReaderReadString(reader_->xml.get()),
                                                   xmlFree);
  return std::string(View(text.get()));
}

}  // namespace lockstep
