#ifndef LOCKSTEP_TRAINERS_DATA_TABLES_XML_PART_H_
#define LOCKSTEP_TRAINERS_DATA_TABLES_XML_PART_H_
#include <filesystem>
#include <memory>
#include <string>

namespace lockstep {

// Steps through an XML file in a zip archive. Failures throw an InputError with the cause.
class XmlPart {
 public:
  // A part that the archive lacks has no nodes.
  XmlPart(const std::filesystem::path& archive, const std::string& name);
  ~XmlPart();

  // Moves to the next start or end of an element. An empty element has only a start.
  bool Next();
  bool Starts(std::string_view element) const;
  bool Ends(std::string_view element) const;

  // These are for the start of an element. Names have no namespace, and what is missing is "".
  std::string Attribute(std::string_view name);
  std::string Text();

 private:
  struct Reader;
  std::unique_ptr<Reader> reader_;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_TABLES_XML_PART_H_
