//! Large arrays that come zeroed from the system, and the hint that hides their latency.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut, Range};

use bytemuck::Pod;
use memmap2::MmapMut;

use crate::error::{Error, Result};
use crate::text;

/// An array that costs nothing until it is touched. Unlike a `Vec`, it fails with an error.
pub(crate) struct Zeroed<T> {
    map: MmapMut,
    element: PhantomData<T>,
}

impl<T: Pod> Zeroed<T> {
    pub fn new(len: u64) -> Result<Self> {
        let bytes = len.saturating_mul(size_of::<T>() as u64);
        let map =
            MmapMut::map_anon(usize::try_from(bytes).unwrap_or(usize::MAX)).map_err(|cause| {
                Error::system(format!("cannot allocate {}: {cause}", text::bytes(bytes)))
            })?;
        Ok(Self { map, element: PhantomData })
    }

    /// For random access: huge pages spare most of the TLB misses.
    pub fn on_huge_pages(len: u64) -> Result<Self> {
        let array = Self::new(len)?;
        // Only advice: a kernel that declines it is slower, not wrong.
        #[cfg(target_os = "linux")]
        let _ = array.map.advise(memmap2::Advice::HugePage);
        Ok(array)
    }

    /// Hands these elements' pages back to the system. They are not to be read again.
    pub fn release(&mut self, elements: Range<usize>) {
        let size = size_of::<T>();
        // SAFETY: `&mut self` rules out any reference into the pages, and any bytes are a valid `T`.
        #[cfg(unix)]
        let _ = unsafe {
            let advice = memmap2::UncheckedAdvice::DontNeed;
            self.map.unchecked_advise_range(advice, elements.start * size, elements.len() * size)
        };
    }
}

impl<T: Pod> Deref for Zeroed<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        bytemuck::cast_slice(&self.map)
    }
}

impl<T: Pod> DerefMut for Zeroed<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(&mut self.map)
    }
}

/// Starts loading `array[index]` into the cache.
#[inline(always)]
pub(crate) fn prefetch<T>(array: &[T], index: usize) {
    let address = array.as_ptr().wrapping_add(index);
    // SAFETY: a prefetch never faults, whatever the address.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(address.cast());
    }
    // SAFETY: the same.
    #[cfg(target_arch = "aarch64")]
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
}
