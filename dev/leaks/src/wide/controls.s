# Each name starts with what the scan must find in it. Nothing here is ever run.
.intel_syntax noprefix

branch_on_a_mask:
    vpcmpeqq k1, zmm0, zmm1; kortestb k1, k1; je 1f; nop; 1: ret
branch_on_a_vector_test:
    vptest ymm0, ymm0; mov eax, 1; je 1f; nop; 1: ret
branch_on_a_lane:
    vmovq rax, xmm0; shr rax, 3; add rax, rdi; jc 1f; nop; 1: ret
branch_on_a_kept_flag:
    vmovq rax, xmm0; cmp rax, 1; cmove rdi, rsi; test edi, edi; je 1f; nop; 1: ret
branch_on_a_product:
    vmovq rdx, xmm0; mulx rax, rcx, rdi; test ecx, ecx; je 1f; nop; 1: ret
branch_in_the_second_turn:
    xor eax, eax; 1: test eax, eax; vpextrq rax, xmm0, 1; je 1b; ret
branch_to_a_lane:
    vmovq rax, xmm0; jmp rax
branch_on_a_loaded_byte:
    cmp byte ptr [rdi], 0; je 1f; nop; 1: ret
address_from_a_mask:
    vpcmpeqq k1, zmm0, zmm1; kmovd eax, k1; vmovdqu64 zmm0, [rdi + rax * 8]; ret
address_through_the_stack:
    sub rsp, 72; mov [rsp + 8], rsi; vmovdqu64 [rsp], zmm0; mov rax, [rsp + 8]; mov al, [rax]; ret
address_through_an_array:
    sub rsp, 72; vmovdqu64 [rsp], zmm0; mov rax, [rsp + rsi * 8]; mov al, [rax]; ret
address_through_an_argument:
    lea rcx, [rdi + 64]; vmovdqu64 [rcx], zmm0; mov rax, [rdi + 72]; mov al, [rax]; ret
address_through_a_spill:
    vmovq rax, xmm0; push rax; xor eax, eax; pop rcx; mov al, [rcx]; ret
address_of_a_string:
    vmovq rcx, xmm0; rep movsb; ret
address_in_a_gather:
    kxnorb k1, k1, k1; vpgatherqq zmm0{k1}, [rdi + zmm1 * 8]; ret
address_in_a_scatter:
    kxnorb k1, k1, k1; vpscatterqq [rdi + zmm1 * 8]{k1}, zmm0; ret
mask_on_a_load:
    vpcmpeqq k1, zmm0, zmm1; knotb k2, k1; vmovdqu64 zmm0{k2}{z}, [rdi]; ret
mask_on_a_store:
    vmovq rax, xmm0; kmovq k1, rax; vmovdqu8 [rdi]{k1}, zmm0; ret
mask_in_a_vector:
    vpmaskmovq ymm0, ymm1, [rdi]; ret
nothing_in_a_counted_loop:
    sub rsp, 72; mov [rsp + 64], rsi
    1: vmovdqu64 [rsp], zmm0; vmovq rax, xmm0; dec qword ptr [rsp + 64]; jne 1b; ret
nothing_in_a_mask_from_a_length:
    mov rax, [rdi]; kmovq k1, [rdi + 8]; vmovdqu8 zmm0{k1}{z}, [rax]; ret
nothing_in_a_blend:
    vpcmpeqq k1, zmm0, zmm1; vpblendmq zmm0{k1}, zmm0, zmm1; ret
