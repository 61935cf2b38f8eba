# Shortens the build of liboqs to the parameter sets that the lab uses. To take effect, its
# absolute path must be in CMAKE_TOOLCHAIN_FILE when liboqs is first built.
set(OQS_MINIMAL_BUILD
    KEM_bike_l1 KEM_bike_l3 KEM_bike_l5
    KEM_classic_mceliece_348864 KEM_classic_mceliece_460896 KEM_classic_mceliece_6688128
    KEM_frodokem_640_aes KEM_frodokem_976_aes KEM_frodokem_1344_aes
    KEM_frodokem_640_shake KEM_frodokem_976_shake KEM_frodokem_1344_shake
    KEM_kyber_512 KEM_kyber_768 KEM_kyber_1024
    KEM_ntruprime_sntrup761
    SIG_dilithium_2 SIG_dilithium_3 SIG_dilithium_5
    CACHE STRING "")
