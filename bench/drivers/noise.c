/* Samples a landscape of Perlin noise with stb_perlin. */
#include <stb/stb_perlin.h>
#include <stdio.h>

int main(void)
{
	double height = 0;

	for (int y = 0; y < 600; y++)
		for (int x = 0; x < 600; x++)
			height += stb_perlin_fbm_noise3((float)x / 50, (float)y / 50, 0.5F, 2, 0.5F,
							6);
	return printf("%.2f\n", height) < 0;
}
