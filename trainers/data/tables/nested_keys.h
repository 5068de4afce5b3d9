#ifndef LOCKSTEP_TRAINERS_DATA_TABLES_NESTED_KEYS_H_
#define LOCKSTEP_TRAINERS_DATA_TABLES_NESTED_KEYS_H_
#include <string>
#include <vector>

#include "models/io/value.h"
#include "trainers/data/tables/records.h"

namespace lockstep {

// Adds columns for keys within a row's objects and lists, which are named by their paths, as in
// "data.text". A path through a list of one item gives that item's value, and through more a list.
class NestedKeys final : public Records {
 public:
  // A row has a column for each of the `paths` that leads to a value. `rows` must outlive it.
  NestedKeys(Records& rows, std::vector<std::string> paths);

  bool Next() override;
  const Value& At(size_t column) override;
  std::vector<std::string> ClassNames(size_t column) const override;
  const char* place() const override { return rows_.place(); }
  int64_t line() const override { return rows_.line(); }

 private:
  Records& rows_;
  std::vector<std::string> paths_;
  Value::List values_;
};

// Returns the present row's keys, with the paths to their values in place of those of objects.
std::vector<std::string> KeyPaths(Records& rows);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_TABLES_NESTED_KEYS_H_
