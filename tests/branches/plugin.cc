// A library for story.c to load.
namespace plugin
{
struct Number {
	int value;
	__attribute__((noinline)) int operator%(int divisor) const
	{
		return value % divisor;
	}
};

__attribute__((noinline)) int twice(int value)
{
	return 2 * value;
}

__attribute__((noinline)) long twice(long value)
{
	return 2 * value;
}
} // namespace plugin

extern "C" int plugin_work(int value)
{
	return plugin::Number{ plugin::twice(value) + static_cast<int>(plugin::twice(1L)) } % 4;
}
