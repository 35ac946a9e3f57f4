#include "perfdata/payload_helper.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/intern.h"

/* Each is a header and `size` bytes. */
struct helper_message {
	enum {
		ASK_TO_PRINT, /* requests: each an id, a size and a payload */
		GIVE_TEXTS,
		ASK_FOR_NAME, /* of the function at `address` */
		GIVE_NAME,    /* none if there is none; `address` is its start */
	} type;
	uint64_t address, size;
};

enum {
	MESSAGE_LIMIT = 1 << 30
};

static bool send_all(int socket, const char *bytes, size_t size)
{
	for (ssize_t sent; size; bytes += MAX(sent, 0), size -= (size_t)MAX(sent, 0))
		if ((sent = send(socket, bytes, size, MSG_NOSIGNAL)) < 0 && errno != EINTR)
			return false;
	return true;
}

static bool receive_all(int socket, char *bytes, size_t size)
{
	for (ssize_t got; size; bytes += MAX(got, 0), size -= (size_t)MAX(got, 0))
		if (!(got = recv(socket, bytes, size, 0)) || (got < 0 && errno != EINTR))
			return false;
	return true;
}

/* Both are false once the other side is gone. */
static bool send_message(int socket, struct helper_message message, const void *body)
{
	return send_all(socket, (const char *)&message, sizeof(message)) &&
	       send_all(socket, body, message.size);
}

static bool receive_message(int socket, struct helper_message *message, struct text *body)
{
	if (!receive_all(socket, (char *)message, sizeof(*message)) ||
	    message->size > MESSAGE_LIMIT)
		return false;
	text_truncate(body, 0);
	text_append_repeated(body, '\0', message->size);
	return !body->failed && receive_all(socket, body->bytes, message->size);
}

static uint64_t take_request(struct cursor *requests, struct cursor *payload)
{
	uint64_t id = cursor_u64(requests);

	*payload = cursor_slice(requests, cursor_u64(requests));
	return id;
}

static struct cursor cursor_over_text(const struct text *text)
{
	return cursor_over(text->bytes, text->length, BYTE_ORDER == BIG_ENDIAN);
}

/* The child's side. It never returns, so it frees nothing. */
struct server {
	int socket;
	struct intern addresses;
	ARRAY(struct named_function {
		const char *name;
		uint64_t start;
	}) functions;
};

static const char *ask_for_name(void *context, uint64_t address, uint64_t *start)
{
	struct server *server = context;
	struct helper_message message = { ASK_FOR_NAME, address };
	struct text name = { 0 };
	size_t number;

	if (intern_add(&server->addresses, &address, sizeof(address), &number))
		_exit(EXIT_FAILURE);
	if (number == server->functions.count &&
	    (!send_message(server->socket, message, NULL) ||
	     !receive_message(server->socket, &message, &name) ||
	     array_push(
		     &server->functions,
		     (struct named_function){ name.length ? name.bytes : NULL, message.address })))
		_exit(EXIT_FAILURE);
	*start = server->functions.items[number].start;
	return server->functions.items[number].name;
}

static struct tally_error *print_batch(struct payload_printer *printer, struct cursor requests,
				       struct text *texts)
{
	text_truncate(texts, 0);
	for (const char *text = ""; requests.left && text;) {
		struct cursor payload;
		uint64_t id = take_request(&requests, &payload);

		TRY(payload_print(printer, id, payload, &text));
		if (text)
			text_append(texts, text, strlen(text) + 1);
	}
	return text_check(texts);
}

static _Noreturn void serve(const struct tracing_data *data, int socket)
{
	struct server server = { socket };
	struct text requests = { 0 }, texts = { 0 };
	struct payload_printer *printer;
	struct helper_message message;
	int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);

	/* A crash is expected, and is to leave neither a core nor a message. */
	prctl(PR_SET_DUMPABLE, 0);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (socket != STDERR_FILENO)
		dup2(nowhere, STDERR_FILENO);
	if (payload_printer_open(data, &printer) ||
	    payload_printer_name_with(printer, ask_for_name, &server))
		_exit(EXIT_FAILURE);
	while (receive_message(socket, &message, &requests))
		if (print_batch(printer, cursor_over_text(&requests), &texts) ||
		    !send_message(socket,
				  (struct helper_message){ GIVE_TEXTS, .size = texts.length },
				  texts.bytes))
			break;
	_exit(EXIT_FAILURE);
}

static struct tally_error *start(struct payload_helper *helper)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return error_system(errno, "cannot make a socket");

	AUTO_CLOSE int ours = ends[0], theirs = ends[1];
	pid_t pid = fork();

	if (pid < 0)
		return error_with_remedy(
			error_system(errno, "cannot start a process to print payloads"),
			"-F -trace prints the samples without them");
	if (!pid) {
		close(ours);
		serve(helper->data, theirs);
	}
	helper->pid = pid;
	helper->socket = ours;
	ours = -1;
	return NULL;
}

static void stop(struct payload_helper *helper)
{
	if (!helper->pid)
		return;
	kill(helper->pid, SIGKILL); /* before the close, while it cannot have been reaped */
	close(helper->socket);
	while (waitpid(helper->pid, NULL, 0) < 0 && errno == EINTR)
		continue;
	helper->pid = 0;
}

static bool give_name(const struct payload_helper *helper, uint64_t address)
{
	struct helper_message answer = { GIVE_NAME };
	const char *name = helper->namer(helper->context, address, &answer.address);

	answer.size = name ? strlen(name) : 0;
	return send_message(helper->socket, answer, name);
}

/* Sets `answer` to the texts; or if the helper has died, empties it and sets `helper->pid` to 0. */
static struct tally_error *exchange(struct payload_helper *helper, struct cursor requests,
				    struct text *answer)
{
	struct helper_message message = { ASK_TO_PRINT, .size = requests.left };

	if (!helper->pid)
		TRY(start(helper));

	bool is_alive = send_message(helper->socket, message, requests.at);

	while (is_alive && (is_alive = receive_message(helper->socket, &message, answer)) &&
	       message.type == ASK_FOR_NAME)
		is_alive = give_name(helper, message.address);
	if (!is_alive) {
		text_truncate(answer, 0);
		stop(helper);
	}
	return text_check(answer);
}

/* After a death: finds its cause by asking for one at a time. */
static struct tally_error *print_singly(struct payload_helper *helper, struct cursor requests,
					struct text *texts)
{
	AUTO_TEXT struct text answer = { 0 };

	do {
		struct cursor first = requests, payload;

		take_request(&requests, &payload);
		first.left -= requests.left;
		TRY(exchange(helper, first, &answer));
		text_append(texts, text_string(&answer), answer.length);
	} while (requests.left && answer.length);
	return NULL;
}

void payload_helper_add(struct payload_helper *helper, uint64_t id, struct cursor payload)
{
	const uint64_t start[] = { id, payload.left };

	text_append(&helper->requests, start, sizeof(start));
	text_append(&helper->requests, payload.at, payload.left);
}

struct tally_error *payload_helper_print(struct payload_helper *helper, struct text *texts)
{
	struct cursor requests = cursor_over_text(&helper->requests);
	AUTO_TEXT struct text answer = { 0 };

	TRY(text_check(&helper->requests));
	TRY(exchange(helper, requests, &answer));
	text_append(texts, text_string(&answer), answer.length);
	if (!helper->pid)
		TRY(print_singly(helper, requests, texts));
	text_truncate(&helper->requests, 0);
	return text_check(texts);
}

void payload_helper_close(struct payload_helper *helper)
{
	stop(helper);
	text_free(&helper->requests);
}
