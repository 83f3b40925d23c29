//! AArch64: Linux's `HWCAP` bits, which list only the features that it has enabled.

use super::words::{HWCAP, HWCAP2, Probe, Test, Word, entry, hexadecimal};

const FIRST: &str =
    "fp-armv8:0 neon:1 aes:3,4 sha2:5,6 crypto:3,4,5,6 crc:7 lse:8 fullfp16:9,10 rdm:12
    jsconv:13 complxnum:14 rcpc:15 ccpp:16 sha3:17,21 sm4:18,19 dotprod:20 sve:22 fp16fml:23 dit:24
    lse2:25 rcpc-immo:26 flagm:27 ssbs:28 sb:29 pauth:30";

const SECOND: &str = "ccdp:0 sve2:1 sve-aes:2,3 sve2-aes:1,2,3 sve-bitperm:4 sve2-bitperm:1,4 sve-sha3:5
    sve2-sha3:1,5 sve-sm4:6 sve2-sm4:1,6 altnzcv:7 fptoint:8 f32mm:10 f64mm:11 i8mm:13 bf16:14 rand:16
    bti:17 mte:18 ecv:19 sme:23 sme-i16i64:24 sme-f64f64:25 sme-fa64:30 wfxt:31 cssc:34 sve2p1:36
    sme2:37 sme2p1:38 sme-b16b16:41 sme-f16f16:42 mops:43 hbc:44 sve-b16b16:45 rcpc3:46 lse128:47
    lut:49 faminmax:50 fp8:51 fp8fma:52 fp8dot4:53 fp8dot2:54";

/// Each processor by its implementer and its part, in hexadecimal.
const PARTS: &str =
    "cortex-a34:41d02 cortex-a53:41d03 cortex-a35:41d04 cortex-a55:41d05 cortex-a65:41d06
    cortex-a57:41d07 cortex-a72:41d08 cortex-a73:41d09 cortex-a75:41d0a cortex-a76:41d0b
    neoverse-n1:41d0c cortex-a77:41d0d cortex-a76ae:41d0e neoverse-v1:41d40 cortex-a78:41d41
    cortex-a78ae:41d42 cortex-a65ae:41d43 cortex-x1:41d44 cortex-a510:41d46 cortex-a710:41d47
    cortex-x2:41d48 neoverse-n2:41d49,6dd49 neoverse-e1:41d4a cortex-a78c:41d4b cortex-x1c:41d4c
    cortex-a715:41d4d cortex-x3:41d4e neoverse-v2:41d4f cortex-a520:41d80 cortex-a720:41d81
    cortex-x4:41d82 neoverse-v3ae:41d83 neoverse-v3:41d84 cortex-x925:41d85 cortex-a725:41d87
    cortex-a520ae:41d88 cortex-a720ae:41d89 neoverse-n3:41d8e cortex-a320:41d8f
    thunderxt88:430a1 thunderx2t99:42516,430af thunderx3t110:430b8 a64fx:46001 fujitsu-monaka:46003
    tsv110:48d01 carmel:4e004 olympus:4e010 oryon-1:51001 kryo:51201,51205,51211 falkor:51c00
    saphira:51c01 apple-m1:61020,61021,61022,61023,61024,61025,61028,61029
    apple-m2:61030,61031,61032,61033,61034,61035,61038,61039 apple-m3:61048,61049
    ampere1:c0ac3 ampere1a:c0ac4 ampere1b:c0ac5";

pub fn feature(name: &str) -> Vec<Test> {
    [HWCAP.flag(FIRST, name), HWCAP2.flag(SECOND, name)].into_iter().flatten().collect()
}

pub fn processor(name: &str) -> Option<Probe> {
    let test =
        |part: u64| vec![Word::Midr.is(0xff00_fff0, (part >> 12) << 24 | (part & 0xfff) << 4)];
    Some(entry(PARTS, name)?.split(',').map(hexadecimal).map(test).collect())
}
