#ifndef LOCKSTEP_TRAINERS_DATA_TABLES_UNREAD_FORMATS_H_
#define LOCKSTEP_TRAINERS_DATA_TABLES_UNREAD_FORMATS_H_
#include <filesystem>
#include <string>

namespace lockstep {

// Returns text such as "a DICOM file" if the name is that of a known format which Lockstep does not
// read, and otherwise "".
std::string UnreadFormat(const std::filesystem::path& file);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_TABLES_UNREAD_FORMATS_H_
