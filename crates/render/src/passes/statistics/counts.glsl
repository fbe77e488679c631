// A word holds three counts for a square of pixels.

const uint COUNTED_SIDE = 16;
const uint COUNT_BITS = 10;
