@ Keccak-f[1600] (FIPS 202 §3) for ARMv7E-M, with the state at r0 and the round
@ constants at r1. Half h of lane (x, y) is word 10 y + 5 h + x. The only branch
@ counts the rounds, and every address is a fixed distance from r0, r1 or sp.
@
@ No instruction is spent on ρ. A word is stored without its rotation, which it then
@ owes, and the next round pays as it reads the word. Each round reads the state at
@ r0 and writes a copy at r1, and the two change places.

@ The frame starts with the odd halves of θ's five sums.
.set .Lnext_constant, 20
.set .Lconstants_end, 24
.set .Lcopy, 28
.set .Lframe, .Lcopy + 200

@ Sets .Lrho to the offset of the lane that π brings to (x, y), by Algorithm 2, and
@ .Lowed to what that half must be rotated left by. An odd offset also makes the
@ halves change places, which `fetch` sees to.
.macro keccak_owed x, y, half
    .set .Lrho, 0
    .set .Lwalk_x, 1
    .set .Lwalk_y, 0
    .set .Lt, 0
    .rept 24
        .set .Lnew_y, (2 * .Lwalk_x + 3 * .Lwalk_y) % 5
        .set .Lwalk_x, .Lwalk_y
        .set .Lwalk_y, .Lnew_y
        .set .Lt, .Lt + 1
        .if .Lwalk_x == \x && .Lwalk_y == \y
            .set .Lrho, (.Lt * (.Lt + 1) / 2) % 64
        .endif
    .endr
    .set .Lowed, (.Lrho + 1 - \half) / 2
.endm

@ `op out, a, b`, with b rotated left.
.macro keccak_op op, out, a, b, left
    .if (\left) & 31
        \op \out, \a, \b, ror #(-(\left)) & 31
    .else
        \op \out, \a, \b
    .endif
.endm

@ Rotates row y, in r2-r11, by `sign` times what it owes.
.macro keccak_settle y, sign
    .set .Lword, 0
    .irp word, r2, r3, r4, r5, r6, r7, r8, r9, r10, r11
        keccak_owed (.Lword%5), \y, (.Lword/5)
        .if .Lowed & 31
            ror \word, \word, #(-(\sign * .Lowed)) & 31
        .endif
        .set .Lword, .Lword + 1
    .endr
.endm

.macro keccak_settle_all sign
    .irp y, 0, 1, 2, 3, 4
        ldm r0, {r2-r11}
        keccak_settle \y, \sign
        stm r0!, {r2-r11}
    .endr
    sub r0, r0, #200
.endm

@ Adds two words of row y to their columns' parities.
.macro keccak_parity y, word, first, second
    ldrd r12, lr, [r0, #40 * \y + 4 * \word]
    keccak_owed (\word%5), \y, (\word/5)
    keccak_op eor, \first, \first, r12, .Lowed
    keccak_owed ((\word+1)%5), \y, ((\word+1)/5)
    keccak_op eor, \second, \second, lr, .Lowed
.endm

@ Loads the word that θ, ρ and π bring to a half of (x, y), and sets `debt` to what it owes.
.macro keccak_fetch out, debt, x, y, half
    keccak_owed \x, \y, \half
    .set \debt, .Lowed
    .set .Lcolumn, (\x + 3 * \y) % 5
    .set .Lhalf, \half ^ (.Lrho & 1)
    keccak_owed .Lcolumn, \x, .Lhalf
    ldr \out, [r0, #40 * \x + 20 * .Lhalf + 4 * .Lcolumn]
    .if .Lhalf
        ldr r7, [sp, #4 * .Lcolumn]
        keccak_op eor, \out, r7, \out, .Lowed
    .else
        .irp number, 2, 3, 4, 5, 6
            .if \number == 2 + (.Lcolumn + 4) % 5
                keccak_op eor, \out, r\number, \out, .Lowed
            .endif
        .endr
    .endif
.endm

@ χ for one word: a ^ (~b & c), still owing what a does. Each is followed by its debt.
.macro keccak_chi out, a, debt_a, b, debt_b, c, debt_c, spare
    keccak_op bic, \spare, \c, \b, (\debt_b-\debt_c)
    keccak_op eor, \out, \a, \spare, (\debt_c-\debt_a)
.endm

@ Writes one half of row y. The order lets seven registers do, and leaves the results in r7-r11.
.macro keccak_half_row y, half
    keccak_fetch r10, .Ldebt0, 0, \y, \half
    keccak_fetch r11, .Ldebt1, 1, \y, \half
    keccak_fetch r9, .Ldebt2, 2, \y, \half
    keccak_fetch r12, .Ldebt3, 3, \y, \half
    keccak_fetch lr, .Ldebt4, 4, \y, \half
    keccak_chi r7, r10, .Ldebt0, r11, .Ldebt1, r9, .Ldebt2, r7
    keccak_chi r8, r11, .Ldebt1, r9, .Ldebt2, r12, .Ldebt3, r8
    keccak_chi r11, lr, .Ldebt4, r10, .Ldebt0, r11, .Ldebt1, r11
    keccak_chi r10, r12, .Ldebt3, lr, .Ldebt4, r10, .Ldebt0, r10
    keccak_chi r9, r9, .Ldebt2, r12, .Ldebt3, lr, .Ldebt4, lr
    .if \y == 0
        @ ι. Lane (0, 0) never owes anything.
        ldr lr, [sp, #.Lnext_constant]
        ldr lr, [lr, #4 * \half]
        eor r7, r7, lr
    .endif
    stm r1!, {r7-r11}
.endm

    push {r4-r11, lr}
    sub sp, sp, #.Lframe
    add r2, r1, #24 * 8
    strd r1, r2, [sp, #.Lnext_constant]
    add r1, sp, #.Lcopy
    keccak_settle_all -1
2:
    @ The parities: even halves in r2-r6, and odd ones in r7-r11.
    ldm r0, {r2-r11}
    keccak_settle 0, 1
    .irp y, 1, 2, 3, 4
        keccak_parity \y, 0, r2, r3
        keccak_parity \y, 2, r4, r5
        keccak_parity \y, 4, r6, r7
        keccak_parity \y, 6, r8, r9
        keccak_parity \y, 8, r10, r11
    .endr

    @ θ adds C[x - 1] ^ (C[x + 1] <<< 1) to column x. The odd halves of that go to the
    @ frame, and each even half takes the register of C[x - 1].
    eor r12, r11, r3
    eor lr, r7, r4
    strd r12, lr, [sp]
    eor r12, r8, r5
    eor lr, r9, r6
    strd r12, lr, [sp, #8]
    eor r12, r10, r2
    str r12, [sp, #16]
    eor r6, r6, r8, ror #31
    eor r2, r2, r9, ror #31
    eor r3, r3, r10, ror #31
    eor r4, r4, r11, ror #31
    eor r5, r5, r7, ror #31

    .irp y, 0, 1, 2, 3, 4
        keccak_half_row \y, 0
        keccak_half_row \y, 1
    .endr

    sub r2, r1, #200
    mov r1, r0
    mov r0, r2
    ldrd r2, r3, [sp, #.Lnext_constant]
    adds r2, r2, #8
    str r2, [sp, #.Lnext_constant]
    cmp r2, r3
    bne 2b

    @ An even number of rounds ends in the caller's state.
    keccak_settle_all 1

    @ The frame's copy is one round from the state, so it is as secret.
    .irp word, r2, r3, r4, r5, r6, r7, r8, r9, r10, r11
        mov \word, #0
    .endr
    stm sp, {r2-r6}
    .rept 5
        stm r1!, {r2-r11}
    .endr
    add sp, sp, #.Lframe
    pop {r4-r11, pc}
