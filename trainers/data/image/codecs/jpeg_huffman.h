#ifndef LOCKSTEP_TRAINERS_DATA_IMAGE_CODECS_JPEG_HUFFMAN_H_
#define LOCKSTEP_TRAINERS_DATA_IMAGE_CODECS_JPEG_HUFFMAN_H_

struct jpeg_decompress_struct;

namespace lockstep {

// Takes the place of libjpeg's Huffman decoder, which is half of the loader's work on a detailed
// photo. It gives the same coefficients. Its loop has one branch that is hard to predict for each
// block, where libjpeg's has several for each coefficient.
//
// Call it after jpeg_start_decompress, on a source in memory. It changes nothing for a small file,
// or one that is progressive, arithmetic, in several scans or has restart markers. The decoding
// calls error_exit on any data that it does not expect, which libjpeg may yet tolerate.
// A thread decodes one such file at a time.
void UseFastHuffman(jpeg_decompress_struct& info);

}  // namespace lockstep

#endif  // LOCKSTEP_TRAINERS_DATA_IMAGE_CODECS_JPEG_HUFFMAN_H_
