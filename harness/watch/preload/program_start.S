// Stands in for each function of the C library that starts a program. Some are variadic, so this
// cannot be C++. Each has a Starter, which program_start.cc describes.
.intel_syntax noprefix

.data
.balign 8
.globl bindsan_watch_starters
.hidden bindsan_watch_starters
bindsan_watch_starters:

.irp name, execl, execle, execlp, execv, execve, execvp, execvpe, fexecve, popen, posix_spawn, posix_spawnp, system
.section .rodata
.Lname_\name: .asciz "\name"
.data
.Lstarter_\name: .quad .Lname_\name, 0
.text
.globl \name
.type \name, @function
\name:
  lea r11, [rip + .Lstarter_\name]
  jmp .Lstart
.endr

.data
.quad 0, 0

.text
.Lstart:
  .cfi_startproc
  .irp register, rdi, rsi, rdx, rcx, r8, r9, rax
    push \register
    .cfi_adjust_cfa_offset 8
  .endr
  mov rdi, r11
  call bindsan_watch_before_start
  mov r11, rax
  .irp register, rax, r9, r8, rcx, rdx, rsi, rdi
    pop \register
    .cfi_adjust_cfa_offset -8
  .endr
  jmp r11
  .cfi_endproc

.section .note.GNU-stack, "", @progbits
