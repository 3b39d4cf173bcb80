//! The glue that hands the plain path's work to the fused kernels. Results differ only in the order of their sums.

pub mod distance;
pub mod job_queue;
pub mod passes;
pub mod resident;
pub mod scores;
pub mod steps;
pub mod thread_trial;
