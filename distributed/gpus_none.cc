#include "distributed/gpus.h"
namespace lockstep {

Gpus& SystemGpus() {
  static Gpus none;
  return none;
}

}  // namespace lockstep
