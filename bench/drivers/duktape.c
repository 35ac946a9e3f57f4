/* Runs a script of calls, strings and objects in the Duktape JavaScript engine. */
#include <duktape.h>
#include <stdio.h>

static const char script[] =
	"function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }"
	"var rows = [], totals = {};"
	"for (var i = 0; i < 6000; i++) rows.push({id: i, name: 'name' + i * 31 % 5003});"
	"JSON.parse(JSON.stringify(rows)).forEach(function (row) {"
	"  var key = row.name.replace(/[0-4]/g, '');"
	"  totals[key] = (totals[key] || 0) + row.id;"
	"});"
	"fib(26) + ' ' + Object.keys(totals).length";

int main(void)
{
	duk_context *context = duk_create_heap_default();

	if (!context)
		return 1;
	int failed = duk_peval_string(context, script);

	puts(duk_safe_to_string(context, -1));
	duk_destroy_heap(context);
	return failed;
}
