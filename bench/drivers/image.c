/* image png|jpeg|resize: encodes and decodes a made-up picture with stb, or scales it. */
#include <stb/stb_image.h>
#include <stb/stb_image_resize.h>
#include <stb/stb_image_write.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum {
	SIDE = 512,
	CHANNELS = 3,
	BYTES = SIDE * SIDE * CHANNELS,
};

static unsigned char picture[BYTES], output[2 * BYTES];
static int output_size;

/* Gradients with a little noise. */
static void paint(void)
{
	for (unsigned i = 0, noise = 1; i < BYTES; i++) {
		unsigned x = i / CHANNELS % SIDE, y = i / CHANNELS / SIDE;

		noise = noise * 1664525 + 1013904223;
		picture[i] = (unsigned char)(x * y / 256 + i % CHANNELS * x / 4 + (noise >> 30));
	}
}

static void append(void *overflowed, void *bytes, int size)
{
	if (size > (int)sizeof(output) - output_size) {
		*(bool *)overflowed = true;
		return;
	}
	memcpy(output + output_size, bytes, size);
	output_size += size;
}

static bool round_trip(bool png)
{
	bool overflowed = false;
	int width, height, channels;

	output_size = 0;
	if (png ? !stbi_write_png_to_func(append, &overflowed, SIDE, SIDE, CHANNELS, picture, 0)
		: !stbi_write_jpg_to_func(append, &overflowed, SIDE, SIDE, CHANNELS, picture, 90))
		return false;
	stbi_uc *decoded =
		stbi_load_from_memory(output, output_size, &width, &height, &channels, 0);
	bool worked = decoded && !overflowed;

	stbi_image_free(decoded);
	return worked;
}

static bool resize(void)
{
	const int side = SIDE * 3 / 4;

	output_size = side * side * CHANNELS;
	return stbir_resize_uint8(picture, SIDE, SIDE, 0, output, side, side, 0, CHANNELS);
}

int main(int argc, char **argv)
{
	unsigned long sum = 0;

	if (argc != 2)
		return 2;
	bool png = !strcmp(argv[1], "png"), jpeg = !strcmp(argv[1], "jpeg");

	paint();
	for (int round = 0; round < (png ? 1 : 8); round++)
		if (!(png || jpeg ? round_trip(png) : resize()))
			return 1;
	for (int i = 0; i < output_size; i++)
		sum = sum * 31 + output[i];
	return printf("%lu\n", sum) < 0;
}
