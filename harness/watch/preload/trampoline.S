// The two halves of a wrapper for any signature. The offsets are those of struct Registers.
.intel_syntax noprefix
.text

.macro load_arguments base
  mov rdi, [\base]
  mov rsi, [\base + 8]
  mov rdx, [\base + 16]
  mov rcx, [\base + 24]
  mov r8, [\base + 32]
  mov r9, [\base + 40]
  mov rax, [\base + 48]
  .irp i, 0, 1, 2, 3, 4, 5, 6, 7
    movaps xmm\i, [\base + 64 + 16 * \i]
  .endr
.endm

// xsave or xrstor of the upper parts of ymm and zmm registers, which the C library clears.
.macro upper_vectors instruction
  mov eax, 0x46
  xor edx, edx
  \instruction [rsp]
.endm

// Every stub and thunk jumps here, with its Site in r11. bindsan_watch_dispatch either makes the
// call itself and returns null, or returns the function to go on to.
.globl bindsan_watch_trampoline
.type bindsan_watch_trampoline, @function
bindsan_watch_trampoline:
  .cfi_startproc
  push rbp
  .cfi_def_cfa_offset 16
  .cfi_offset rbp, -16
  mov rbp, rsp
  .cfi_def_cfa_register rbp
  sub rsp, 240
  mov [rsp], rdi
  mov [rsp + 8], rsi
  mov [rsp + 16], rdx
  mov [rsp + 24], rcx
  mov [rsp + 32], r8
  mov [rsp + 40], r9
  mov [rsp + 48], rax
  .irp i, 0, 1, 2, 3, 4, 5, 6, 7
    movaps [rsp + 64 + 16 * \i], xmm\i
  .endr
  mov rdi, r11
  mov rsi, rsp
  cmp byte ptr [r11 + 32], 0
  jne 2f
  call bindsan_watch_dispatch
  test rax, rax
  jnz 1f
  mov rax, [rsp + 192]
  mov rdx, [rsp + 200]
  movaps xmm0, [rsp + 208]
  movaps xmm1, [rsp + 224]
  .cfi_remember_state
  leave
  .cfi_def_cfa rsp, 8
  ret
1:
  .cfi_restore_state
  mov r11, rax
  jmp 3f
2:
  // A function with wide vectors is outside the model, so there is always one to go on to.
  sub rsp, 2048
  and rsp, -64
  .irp i, 0, 1, 2, 3, 4, 5, 6, 7
    mov qword ptr [rsp + 512 + 8 * \i], 0
  .endr
  upper_vectors xsave
  call bindsan_watch_dispatch
  mov r11, rax
  upper_vectors xrstor
  lea rsp, [rbp - 240]
3:
  load_arguments rsp
  leave
  .cfi_def_cfa rsp, 8
  jmp r11
  .cfi_endproc
.size bindsan_watch_trampoline, . - bindsan_watch_trampoline

// void bindsan_watch_invoke(void* function, Registers* registers, size_t stack_words)
.globl bindsan_watch_invoke, bindsan_watch_invoke_return
.hidden bindsan_watch_invoke, bindsan_watch_invoke_return
.type bindsan_watch_invoke, @function
bindsan_watch_invoke:
  .cfi_startproc
  push rbp
  .cfi_def_cfa_offset 16
  .cfi_offset rbp, -16
  mov rbp, rsp
  .cfi_def_cfa_register rbp
  push rsi
  lea rax, [8 * rdx]
  sub rsp, rax
  and rsp, -16
  jmp 2f
1:
  mov rax, [rsi + 256 + 8 * rdx]
  mov [rsp + 8 * rdx], rax
2:
  dec rdx
  jns 1b
  mov r11, rdi
  mov r10, rsi
  load_arguments r10
  call r11
bindsan_watch_invoke_return:
  mov r10, [rbp - 8]
  mov [r10 + 192], rax
  mov [r10 + 200], rdx
  movaps [r10 + 208], xmm0
  movaps [r10 + 224], xmm1
  leave
  .cfi_def_cfa rsp, 8
  ret
  .cfi_endproc
.size bindsan_watch_invoke, . - bindsan_watch_invoke

.section .note.GNU-stack, "", @progbits
