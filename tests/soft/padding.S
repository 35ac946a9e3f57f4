/* Code that never runs, and makes a program one of those that the translator treats as large. */
	.section .note.GNU-stack, "", @progbits
	.section .padding, "ax"
	.skip 9 << 20
