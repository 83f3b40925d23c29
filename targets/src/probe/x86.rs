//! x86: `cpuid`, and the register state that the operating system must save.

use super::words::{Probe, Test, Word, entry, hexadecimal};

const EAX: usize = 0;
const EBX: usize = 1;
const ECX: usize = 2;
const EDX: usize = 3;

const fn cpuid(leaf: u32, subleaf: u32, register: usize) -> Word {
    Word::Cpuid { leaf, subleaf, register }
}

const FLAGS: [(Word, &str); 16] = [
    (cpuid(1, 0, EDX), "x87:0 cx8:8 cmov:15 mmx:23 fxsr:24 sse:25 sse2:26"),
    (
        cpuid(1, 0, ECX),
        "sse3:0 pclmul:1 ssse3:9 fma:12 cx16:13 sse4.1:19 sse4.2:20 crc32:20 movbe:22 popcnt:23
         aes:25 xsave:26,27 avx:28 f16c:29 rdrnd:30",
    ),
    (
        cpuid(7, 0, EBX),
        "fsgsbase:0 sgx:2 bmi:3 avx2:5 bmi2:8 ermsb:9 invpcid:10 rtm:11 avx512f:16 avx512dq:17
         rdseed:18 adx:19 avx512ifma:21 clflushopt:23 clwb:24 avx512cd:28 sha:29 avx512bw:30
         avx512vl:31",
    ),
    (
        cpuid(7, 0, ECX),
        "avx512vbmi:1 pku:4 waitpkg:5 avx512vbmi2:6 shstk:7 gfni:8 vaes:9 vpclmulqdq:10
         avx512vnni:11 avx512bitalg:12 avx512vpopcntdq:14 rdpid:22 kl:23 cldemote:25 movdiri:27
         movdir64b:28 enqcmd:29",
    ),
    (
        cpuid(7, 0, EDX),
        "fsrm:4 uintr:5 avx512vp2intersect:8 serialize:14 tsxldtrk:16 pconfig:18 amx-bf16:22
         avx512fp16:23 amx-tile:24 amx-int8:25",
    ),
    (
        cpuid(7, 1, EAX),
        "sha512:0 sm3:1 sm4:2 raoint:3 avxvnni:4 avx512bf16:5 cmpccxadd:7 amx-fp16:21 hreset:22
         avxifma:23 movrs:31",
    ),
    (
        cpuid(7, 1, EDX),
        "avxvnniint8:4 avxneconvert:5 amx-complex:8 avxvnniint16:10 prefetchi:14 usermsr:15
         avx10.1:19 avx10.2:19 egpr:21 push2pop2:21 ppx:21 ndd:21 ccmp:21 nf:21 cf:21 zu:21",
    ),
    (cpuid(0xd, 1, EAX), "xsaveopt:0 xsavec:1 xsaves:3"),
    (cpuid(0x14, 0, EBX), "ptwrite:4"),
    (cpuid(0x19, 0, EBX), "kl:0 widekl:2"),
    (cpuid(0x1e, 1, EAX), "amx-fp8:4 amx-tf32:6 amx-avx512:7 amx-movrs:8"),
    (
        cpuid(0x8000_0001, 0, ECX),
        "sahf:0 lzcnt:5 sse4a:6 prfchw:8 xop:11 lwp:15 fma4:16 tbm:21 mwaitx:29",
    ),
    (cpuid(0x8000_0001, 0, EDX), "64bit:29"),
    (cpuid(0x8000_0008, 0, EBX), "clzero:0 rdpru:4 wbnoinvd:9"),
    (Word::Xcr0, "avx:1,2 avx512f:5,6,7 amx-tile:17,18"),
    (Word::Xcr0, "egpr:19 push2pop2:19 ppx:19 ndd:19 ccmp:19 nf:19 cf:19 zu:19"),
];

/// Each vendor by the start of its name, and each processor by its family and model in hex.
const MODELS: [(&[u8; 4], &str); 2] = [
    (
        b"Genu",
        "nocona:f03-f06 core2:60f,616 penryn:617,61d nehalem:61a,61e,61f,62e westmere:625,62c,62f
         sandybridge:62a,62d ivybridge:63a,63e haswell:63c,63f,645,646 broadwell:63d,647,64f,656
         skylake:64e,65e,68e,69e,6a5,6a6 rocketlake:6a7 skylake-avx512:655 cascadelake:655
         cooperlake:655 cannonlake:666 icelake-client:67d,67e icelake-server:66a,66c
         tigerlake:68c,68d alderlake:697,69a gracemont:6be raptorlake:6b7,6ba,6bf
         meteorlake:6aa,6ac arrowlake:6c5,6b5 arrowlake-s:6c6 lunarlake:6bd pantherlake:6cc
         wildcatlake:6d5 sapphirerapids:68f emeraldrapids:6cf graniterapids:6ad graniterapids-d:6ae
         diamondrapids:1301 novalake:1201,1203 bonnell:61c,626,627,635,636
         silvermont:637,64a,64c,64d,65a,65d goldmont:65c,65f goldmont-plus:67a
         tremont:686,68a,696,69c sierraforest:6af grandridge:6b6 clearwaterforest:6dd knl:657
         knm:685",
    ),
    (
        b"Auth",
        "k8:f00-fff k8-sse3:f00-fff amdfam10:1000-10ff,1200-12ff btver1:1400-14ff btver2:1600-16ff
         bdver1:1500,1501,1503-150f bdver2:1502,1510-151f bdver3:1530-153f bdver4:1560-157f
         znver1:1700-172f znver2:1730-17ff znver3:1900-190f,1920-195f znver4:1910-191f,1960-19af
         znver5:1a00-1aff",
    ),
];

/// Processors that share a model, and the features that each has or lacks.
const SIBLINGS: [(&str, &str, bool); 6] = [
    ("skylake-avx512", "avx512vnni", false),
    ("cascadelake", "avx512vnni", true),
    ("cascadelake", "avx512bf16", false),
    ("cooperlake", "avx512bf16", true),
    ("k8", "sse3", false),
    ("k8-sse3", "sse3", true),
];

/// The tests for `name` itself, without what it implies.
pub fn feature(name: &str) -> Option<Vec<Test>> {
    let mut tests = Vec::from_iter(FLAGS.iter().filter_map(|(word, list)| word.flag(list, name)));
    let version = Test { word: cpuid(0x24, 0, EBX), mask: 0xff, low: 2, high: 0xff };
    tests.extend((name == "avx10.2").then_some(version));
    Some(tests).filter(|tests| !tests.is_empty())
}

pub fn processor(name: &str) -> Option<Probe> {
    let (vendor, models) =
        MODELS.iter().find_map(|(vendor, list)| Some((vendor, entry(list, name)?)))?;
    let mut common =
        vec![cpuid(0, 0, EBX).is(u32::MAX.into(), u32::from_le_bytes(**vendor).into())];
    for (_, flag, has_it) in SIBLINGS.into_iter().filter(|(sibling, ..)| *sibling == name) {
        let tests = feature(flag)?.into_iter();
        common.extend(tests.map(|test| if has_it { test } else { test.word.is(test.mask, 0) }));
    }
    let range = |text: &str| {
        let [low, high] =
            <[_; 2]>::from(text.split_once('-').unwrap_or((text, text))).map(hexadecimal);
        [&common[..], &[Test { word: Word::Model, mask: u64::MAX, low, high }]].concat()
    };
    Some(models.split(',').map(range).collect())
}
