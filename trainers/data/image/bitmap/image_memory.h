#ifndef LOCKSTEP_TRAINERS_DATA_IMAGE_BITMAP_IMAGE_MEMORY_H_
#define LOCKSTEP_TRAINERS_DATA_IMAGE_BITMAP_IMAGE_MEMORY_H_

#include <cstddef>
#include <cstdint>
#include <vector>

namespace lockstep {

// A buffer of this size makes an image large. It is that of about 17 million pixels.
inline constexpr size_t kLargeImageBytes = 64 << 20;

void* AllocatePixels(size_t bytes);
void FreePixels(void* pixels, size_t bytes);

// The programs keep freed heap memory, so large buffers are mapped, and go back to the system.
template <typename T>
struct PixelAllocator {
  using value_type = T;

  T* allocate(size_t count) { return static_cast<T*>(AllocatePixels(count * sizeof(T))); }
  void deallocate(T* pixels, size_t count) { FreePixels(pixels, count * sizeof(T)); }
  bool operator==(const PixelAllocator&) const = default;
};

using PixelBytes = std::vector<uint8_t, PixelAllocator<uint8_t>>;

// Returns how many bytes of large images a process decodes at once: 128 MB a core, and at least
// 512.
size_t LargeImageBudget();

// While this lives, the thread's first large buffer waits until the budget has room for it. One
// that is larger than the budget waits until it is alone. Later ones do not wait, so none waits for
// ever.
class DecodeScope {
 public:
  DecodeScope();
  DecodeScope(const DecodeScope&) = delete;
  DecodeScope& operator=(const DecodeScope&) = delete;
  ~DecodeScope();

  // If this is true, the caller should free its buffers before the scope ends.
  bool met_large_image() const { return claimed_ > 0; }

 private:
  friend void* AllocatePixels(size_t bytes);

  DecodeScope* const outer_;
  size_t claimed_ = 0;
};

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_IMAGE_BITMAP_IMAGE_MEMORY_H_
