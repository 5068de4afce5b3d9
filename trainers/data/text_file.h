#ifndef LOCKSTEP_TRAINERS_DATA_TEXT_FILE_H_
#define LOCKSTEP_TRAINERS_DATA_TEXT_FILE_H_

#include <filesystem>
#include <string>

namespace lockstep {

// A text file as editors and spreadsheets save it. UTF-16 becomes UTF-8, a byte order mark is
// dropped, and every line ends in a line feed alone. Throws an InputError that names the file.
std::string ReadTextFile(const std::filesystem::path& path);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_TEXT_FILE_H_
