//! Allocation that fails with an error, where `Vec` would abort the process.

use std::ops::{Deref, DerefMut};

use bytemuck::Zeroable;
use bytemuck::allocation::try_zeroed_vec;
use sysinfo::{MemoryRefreshKind, System};

use crate::Stop;

/// Asking the system what is free takes longer than filling anything smaller.
const WORTH_ASKING: u128 = 64 << 20;
const CACHE_LINE: usize = 64;

/// Refuses a size that the machine or the container cannot back. The allocator alone is no
/// guard: Linux grants the address space and kills the process when the pages are touched.
#[inline]
pub fn require_memory(bytes: u128) -> Result<(), Stop> {
    if bytes < WORTH_ASKING || !sysinfo::IS_SUPPORTED_SYSTEM {
        Ok(())
    } else {
        ask_the_system(bytes)
    }
}

fn ask_the_system(bytes: u128) -> Result<(), Stop> {
    let mut system = System::new();
    system.refresh_memory_specifics(MemoryRefreshKind::everything());
    // Only Linux overcommits. Elsewhere swap grows on demand, so "available" says too little.
    let machine =
        if cfg!(target_os = "linux") { system.available_memory() } else { system.total_memory() };
    let container =
        system.cgroup_limits().map(|limit| limit.total_memory.saturating_sub(limit.rss));
    let free = machine.min(container.unwrap_or(u64::MAX)) + system.free_swap();
    if bytes > free.into() { Err(Stop::OutOfMemory { bytes }) } else { Ok(()) }
}

/// Makes room for `additional` more items.
pub fn reserve<T>(items: &mut Vec<T>, additional: usize) -> Result<(), Stop> {
    if items.capacity() - items.len() >= additional {
        return Ok(());
    }
    let bytes = additional as u128 * size_of::<T>() as u128;
    require_memory(bytes)?;
    items.try_reserve(additional).map_err(|_| Stop::OutOfMemory { bytes })
}

/// `vec![value; len]`.
pub fn filled<T: Clone>(value: T, len: usize) -> Result<Vec<T>, Stop> {
    let mut items = Vec::new();
    reserve(&mut items, len)?;
    items.resize(len, value);
    Ok(items)
}

/// `items.collect()`, for an iterator that knows how many it has.
pub fn collected<T>(items: impl ExactSizeIterator<Item = T>) -> Result<Vec<T>, Stop> {
    let mut all = Vec::new();
    reserve(&mut all, items.len())?;
    all.extend(items);
    Ok(all)
}

/// `len` zeros, which cost nothing until they are written, on whichever thread writes them.
pub fn zeros<T: Zeroable>(len: usize) -> Result<Vec<T>, Stop> {
    let bytes = len as u128 * size_of::<T>() as u128;
    require_memory(bytes)?;
    let mut items = try_zeroed_vec(len).map_err(|()| Stop::OutOfMemory { bytes })?;
    ask_for_huge_pages(&mut items);
    Ok(items)
}

/// Small pages make the first write to a large buffer several times slower. NumPy asks likewise.
fn ask_for_huge_pages<T>(_items: &mut [T]) {
    #[cfg(target_os = "linux")]
    {
        const HUGE_PAGE: usize = 2 << 20;
        let (start, bytes) = (_items.as_mut_ptr().cast::<u8>(), size_of_val(_items));
        if bytes >= 2 * HUGE_PAGE {
            let skip = start.align_offset(HUGE_PAGE);
            // SAFETY: the range lies inside the buffer, and this advice leaves its contents alone.
            unsafe {
                libc::madvise(
                    start.add(skip).cast(),
                    (bytes - skip) / HUGE_PAGE * HUGE_PAGE,
                    libc::MADV_HUGEPAGE,
                )
            };
        }
    }
}

/// A reusable buffer of numbers that starts on a cache line, so that no vector load spans two.
#[derive(Default)]
pub struct Aligned<T> {
    items: Vec<T>,
    start: usize,
    len: usize,
}

impl<T: Copy + Default> Aligned<T> {
    pub fn try_clone(&self) -> Result<Self, Stop> {
        let mut copy = Self::default();
        copy.set_len(T::default(), self.len)?;
        copy.copy_from_slice(self);
        Ok(copy)
    }

    pub fn clear(&mut self) {
        self.len = 0;
    }

    /// Makes the buffer `len` copies of `value`.
    #[inline(always)]
    pub fn reset(&mut self, value: T, len: usize) -> Result<(), Stop> {
        self.set_len(value, len)?;
        self.fill(value);
        Ok(())
    }

    /// Sets the length for a caller who will overwrite it all: what it holds is left over from
    /// earlier, or else `value`.
    #[inline]
    pub fn set_len(&mut self, value: T, len: usize) -> Result<(), Stop> {
        if self.items.len() - self.start < len {
            self.grow(value, len)?;
        }
        self.len = len;
        Ok(())
    }

    fn grow(&mut self, value: T, len: usize) -> Result<(), Stop> {
        let slack = CACHE_LINE / size_of::<T>();
        self.items.clear();
        (self.start, self.len) = (0, 0);
        reserve(&mut self.items, len.saturating_add(slack))?;
        self.start = self.items.as_ptr().align_offset(CACHE_LINE).min(slack);
        self.items.resize(self.items.capacity(), value);
        Ok(())
    }
}

impl<T> Deref for Aligned<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        &self.items[self.start..self.start + self.len]
    }
}

impl<T> DerefMut for Aligned<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.items[self.start..self.start + self.len]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_impossible_size_is_an_error_that_counts_its_bytes() {
        assert_eq!(
            filled(0u64, usize::MAX),
            Err(Stop::OutOfMemory { bytes: usize::MAX as u128 * 8 })
        );
    }

    #[test]
    fn a_reset_buffer_is_aligned_and_holds_only_the_new_value() {
        let mut buffer = Aligned::default();
        for len in [3, 1000, 7] {
            buffer.reset(len as f32, len).unwrap();
            assert_eq!(buffer.as_ptr() as usize % CACHE_LINE, 0);
            assert_eq!(*buffer, vec![len as f32; len]);
        }
    }
}
