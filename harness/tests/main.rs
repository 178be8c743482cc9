//! The test suite: one binary, a file for each topic.
mod baselines;
mod commands;
mod data_loss;
mod false_passes;
mod faults;
mod gate;
mod history;
mod layering;
mod manual;
mod matrix;
mod own_renderer;
mod report;
mod support;
mod sweep;
