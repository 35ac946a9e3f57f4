/* A 32-bit program, which the software PMU cannot translate. It says "32" and exits with 3. */
	.section .note.GNU-stack, "", @progbits
	.text
	.globl _start
_start:	mov $4, %eax			/* write */
	mov $1, %ebx
	mov $greeting, %ecx
	mov $3, %edx
	int $0x80
	mov $1, %eax			/* exit */
	mov $3, %ebx
	int $0x80

greeting:
	.ascii "32\n"
