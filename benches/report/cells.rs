//! The cells of tables that compare a time with a peer's or with a goal.

use crate::table::{micros, verdict};

/// A peer's time in microseconds, or nothing if the peer lacks the case.
pub fn micros_if(time: Option<f64>) -> String {
    time.map(micros).unwrap_or_default()
}

/// `time`, marked if it is past its `goal`, and then the goal.
pub fn against_goal(time: f64, goal: f64) -> String {
    format!("{} | {goal}", verdict(micros(time), time <= goal))
}
