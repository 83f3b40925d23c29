//! Linux's hardware capabilities for the single letters, and `riscv_hwprobe` for the rest.

use super::words::{HWCAP, Probe, Test, Word};
use crate::llvm;

const LETTERS: &str = "a:0 c:2 d:3 f:5 i:8 m:12 v:21";

const EXTENSIONS: &str =
    "zba:3 zbb:4 zbs:5 b:3,4,5 zicboz:6 zbc:7 zbkb:8 zbkc:9 zbkx:10 zknd:11 zkne:12
    zknh:13 zkn:8,9,10,11,12,13 zksed:14 zksh:15 zks:8,9,10,14,15 zkt:16 zvbb:17 zvbc:18 zvkb:19
    zvkg:20 zvkned:21 zvknha:22 zvknhb:23 zvksed:24 zvksh:25 zvkt:26 zfh:27 zfhmin:28 zihintntl:29
    zvfh:30 zvfhmin:31 zfa:32 ztso:33 zacas:34 zicond:35 zihintpause:36 zve32x:37 zve32f:38
    zve64x:39 zve64f:40 zve64d:41 zimop:42 zca:43 zcb:44 zcd:45 zcmop:47 zawrs:48 zicntr:50
    zihpm:51 zfbfmin:52 zvfbfmin:53 zvfbfwma:54 zicbom:55 zaamo:56 zalrsc:57 zabha:58";

/// The keys 0 to 2 are the vendor, the architecture and the implementation.
const EXTENSIONS_KEY: u64 = 4;

pub fn feature(name: &str) -> Vec<Test> {
    let extension = Word::Hwprobe(EXTENSIONS_KEY).flag(EXTENSIONS, name);
    [HWCAP.flag(LETTERS, name), extension].into_iter().flatten().collect()
}

pub fn processor(name: &str) -> Option<Probe> {
    let ids = (0..).zip(llvm::riscv_ids(name)?);
    Some(vec![ids.map(|(key, id)| Word::Hwprobe(key).is(u64::MAX, id)).collect()])
}
