//! `pragmata serve`, which the plugins start. Its standard input is their socket, and the launcher's
//! flags are in the environment.

use std::io;
use std::os::fd::AsFd;
use std::path::Path;
use std::{env, fs};

use pragmata_launcher::{OFFLOAD, REPORT, STRICT, TUNE};
use pragmata_passes::Row;
use pragmata_runtime::Api;

use super::messages::{Failure, say};
use super::{abort, files, render};
use crate::error::Error;
use crate::options::Options;
use crate::serve::Service;
use crate::source::Source;

pub fn serve() -> Result<(), Failure> {
    let mut options = Options { strict: env::var_os(STRICT).is_some(), ..Options::default() };
    options.target.tune = env::var(TUNE).ok();
    options.offload =
        env::var(OFFLOAD).unwrap_or_default().split(',').filter_map(Api::named).collect();
    let destination = env::var_os(REPORT);
    let is_shown = destination.as_ref().is_some_and(|path| path.is_empty());
    let publish = &mut |rows: Vec<Row>| {
        if is_shown && !rows.is_empty() {
            say(format_args!("{}", render::report(&rows, &Source::new("", [])).trim_end()));
        }
        let file = destination.as_ref().filter(|_| !is_shown);
        file.map_or(Ok(()), |path| append(path.as_ref(), rows)).map_err(|failure| failure.message)
    };
    let socket = io::stdin().as_fd().try_clone_to_owned().map_err(Failure::input)?;
    match (Service { options, warns: !is_shown, publish }).serve(socket.into()) {
        Err(Error::Internal(cause)) => abort::internal_error(&cause),
        other => other.map_err(Failure::input),
    }
}

/// One run of a compiler may compile several files.
fn append(path: &Path, rows: Vec<Row>) -> Result<(), Failure> {
    let earlier = (!files::is_special(path)).then(|| fs::read(path).ok()).flatten();
    let earlier: Vec<Row> =
        earlier.and_then(|it| serde_json::from_slice(&it).ok()).unwrap_or_default();
    let text = serde_json::to_string_pretty(&[earlier, rows].concat()).map_err(Failure::input)?;
    files::write(path, (text + "\n").as_bytes(), false)
}
