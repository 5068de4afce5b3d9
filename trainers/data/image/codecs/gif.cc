#include <gif_lib.h>

#include <algorithm>
#include <array>
#include <memory>
#include <vector>

#include "distributed/base/input_error.h"
#include "trainers/data/image/codecs/formats.h"

namespace lockstep {
namespace {

int Read(GifFileType* file, GifByteType* out, int size) {
  std::string_view& unread = *static_cast<std::string_view*>(file->UserData);
  const size_t count = unread.copy(reinterpret_cast<char*>(out), size);
  unread.remove_prefix(count);
  return static_cast<int>(count);
}

void Require(bool whole) {
  if (!whole) throw InputError("the GIF file is truncated or damaged");
}

// Moves to the first frame's pixels. Returns the transparent colour, or -1.
int FindFrame(GifFileType* file) {
  GraphicsControlBlock control{.TransparentColor = NO_TRANSPARENT_COLOR};
  for (GifRecordType type{}; true;) {
    Require(DGifGetRecordType(file, &type) == GIF_OK && type != TERMINATE_RECORD_TYPE);
    if (type == IMAGE_DESC_RECORD_TYPE) break;
    int code = 0;
    GifByteType* block = nullptr;
    Require(DGifGetExtension(file, &code, &block) == GIF_OK);
    if (code == GRAPHICS_EXT_FUNC_CODE && block != nullptr)
      DGifExtensionToGCB(block[0], block + 1, &control);
    while (block != nullptr) Require(DGifGetExtensionNext(file, &block) == GIF_OK);
  }
  Require(DGifGetImageDesc(file) == GIF_OK);
  return control.TransparentColor;
}

}  // namespace

void DecodeGif(std::string_view bytes, RgbxImage& image) {
  const std::unique_ptr<GifFileType, void (*)(GifFileType*)> file(
      DGifOpen(&bytes, Read, nullptr), [](GifFileType* open) { DGifCloseFile(open, nullptr); });
  Require(file != nullptr);
  const int transparent = FindFrame(file.get());
  const GifImageDesc& frame = file->Image;
  Require(frame.Width > 0 && frame.Height > 0);
  image.Reset(CheckedSize(std::max(file->SWidth, frame.Left + frame.Width),
                          std::max(file->SHeight, frame.Top + frame.Height)));

  const ColorMapObject* const palette =
      frame.ColorMap != nullptr ? frame.ColorMap : file->SColorMap;
  const auto paint = [&](uint8_t* pixel, int index) {
    const auto grey = static_cast<GifByteType>(palette == nullptr ? index : 0);
    const GifColorType colour = palette != nullptr && index < palette->ColorCount
                                    ? palette->Colors[index]
                                    : GifColorType{grey, grey, grey};
    std::ranges::copy(std::array{colour.Red, colour.Green, colour.Blue}, pixel);
    pixel[3] = index == transparent ? 0 : 255;
  };
  for (size_t i = 0; i < image.size().area(); ++i)
    paint(image.row(0) + i * RgbxImage::kPixelBytes, std::max(0, transparent));

  // Each pass has a first row, and a step between its rows.
  using Passes = std::vector<std::pair<int, int>>;
  std::vector<GifPixelType> line(frame.Width);
  for (const auto& [first, step] :
       frame.Interlace ? Passes{{0, 8}, {4, 8}, {2, 4}, {1, 2}} : Passes{{0, 1}}) {
    for (int y = first; y < frame.Height; y += step) {
      Require(DGifGetLine(file.get(), line.data(), frame.Width) == GIF_OK);
      for (int x = 0; x < frame.Width; ++x)
        paint(image.row(frame.Top + y) + (frame.Left + x) * RgbxImage::kPixelBytes, line[x]);
    }
  }
}

}  // namespace lockstep
