#ifndef LOCKSTEP_TRAINERS_DATA_TABLES_WORKBOOK_H_
#define LOCKSTEP_TRAINERS_DATA_TABLES_WORKBOOK_H_
#include <filesystem>
#include <string>

namespace lockstep {

struct Sheet {
  std::string csv;
  std::string note;  // It names the sheets that are not read, and follows the file's name.
};

// Returns the first visible sheet of an .xlsx file, as a spreadsheet would save it. Throws an
// InputError with the cause, to which the caller adds the file's name.
//
// FreeXL is not used, because it reads the texts in the files of pandas and openpyxl as empty.
Sheet ReadWorkbook(const std::filesystem::path& path);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_TABLES_WORKBOOK_H_
