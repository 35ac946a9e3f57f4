/* snapshot.bpf.c, compiled. */
	.section .rodata
	.globl snapshot_object, snapshot_object_end
	.hidden snapshot_object, snapshot_object_end
	.balign 8
snapshot_object:
	.incbin BPF_OBJECT
snapshot_object_end:

	.section .note.GNU-stack, "", %progbits
