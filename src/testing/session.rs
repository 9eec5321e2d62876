//! Runs tests in one start of a client, and starts it again after each that stops it.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};

use super::case::Case;
use super::journal::Journal;
use super::marks;
use super::verdict::{self, Output};
use crate::diagnostic::{Diagnostic, Report, Result};
use crate::progress::Progress;
use crate::{client, limits};

const NO_CLUSTER: &str = "put it on PATH, or set $HQLGEN_CLIENT to the command\n\
    with no cluster: install Java 17, run `pip install pyspark`, and set HQLGEN_CLIENT=spark-sql";

/// What one start of the client printed.
#[derive(Default)]
struct Transcript {
    /// For each test that it began.
    outputs: Vec<Output>,
    /// How many of those it finished.
    finished: usize,
    has_dropped: bool,
}

/// For each test that could be run, why it failed, if it did. `keeps` leaves their databases.
pub fn run(
    client: &[String],
    cases: &[Case],
    keeps: bool,
    journal: &Journal,
    progress: &Progress,
    report: &mut Report,
) -> Vec<Option<String>> {
    let own: Vec<&String> = cases.iter().flat_map(|case| &case.databases).filter(|_| !keeps).collect();
    let Some(mut lists) = report.keep(journal.begin(client, &own)) else { return Vec::new() };
    let dropped: Vec<String> = lists.iter().flat_map(|list| list.databases.clone()).collect();
    let mut failures = Vec::new();
    loop {
        let pending = &cases[failures.len()..];
        let Some((transcript, error)) =
            report.keep(start(client, &script(pending, &dropped), pending, journal, progress))
        else {
            // Nothing has been created unless an earlier start ran.
            lists.pop().filter(|_| failures.is_empty()).into_iter().for_each(|own| own.close());
            return failures;
        };
        let Transcript { mut outputs, finished, has_dropped } = transcript;
        if let Some(stopped) = outputs.get_mut(finished) {
            stopped.error = Some(error.clone());
            progress.advance();
        }
        failures.extend(pending.iter().zip(&outputs).map(|(case, output)| verdict::failure(case, output)));
        if has_dropped {
            lists.into_iter().for_each(|list| list.close());
            return failures;
        }
        if outputs.is_empty() {
            let fault = |verb: &str| Diagnostic::error(format!("`{}` could not {verb}:{error}", client.join(" ")));
            report.push(match pending.is_empty() {
                true => fault("drop the scratch databases").help("the next run tries again").warning(),
                false => fault("create a scratch database").help("a test needs an account that may create databases"),
            });
            return failures;
        }
    }
}

fn script(cases: &[Case], dropped: &[String]) -> String {
    let mark = |kind: &str| format!("SELECT {}", marks::item(kind, &[]));
    let mut statements = Vec::new();
    for (number, case) in cases.iter().enumerate() {
        statements.extend(case.databases.iter().map(|name| format!("CREATE DATABASE IF NOT EXISTS {name}")));
        statements.extend(case.databases.first().map(|name| format!("USE {name}")));
        for (index, part) in case.parts.iter().enumerate() {
            // The mark that ends a test also begins the next.
            statements.extend((index > 0 || number == 0).then(|| mark("part")));
            statements.extend_from_slice(&part.statements);
        }
        statements.push(mark("finished"));
    }
    // Impala does not drop the database that is in use.
    statements.push("USE default".to_owned());
    statements.extend(dropped.iter().map(|name| format!("DROP DATABASE IF EXISTS {name} CASCADE")));
    statements.push(mark("dropped"));
    statements.join(";\n") + ";\n"
}

/// Also gives the client's last words.
fn start(
    client: &[String],
    script: &str,
    cases: &[Case],
    journal: &Journal,
    progress: &Progress,
) -> Result<(Transcript, String)> {
    let (script, log) = (journal.write("tests.hql", script.as_bytes())?, journal.path("client.log"));
    let (stdin, stderr) = journal
        .stdin()
        .and_then(|stdin| Ok((stdin, File::create(&log)?)))
        .map_err(|error| Diagnostic::io("write", &log, error))?;
    let mut child =
        client::start(client, &script, stdin.into(), stderr.into()).map_err(|fault| fault.help(NO_CLUSTER))?;
    let (mut transcript, mut unmarked) = (Transcript::default(), Vec::new());
    let lines =
        child.stdout.take().into_iter().flat_map(|out| BufReader::new(out.take(limits::CSV_BYTES as u64)).split(b'\n'));
    for line in lines.map_while(|line| line.ok()) {
        let line = String::from_utf8_lossy(&line).into_owned();
        let is = |kind| marks::fields(kind, &line).is_some();
        let Transcript { outputs, finished, has_dropped } = &mut transcript;
        if is("part") && *finished < cases.len() {
            outputs.resize_with(*finished + 1, Output::default);
            outputs[*finished].parts.push(Vec::new());
        } else if is("finished") && *finished < outputs.len() {
            *finished += 1;
            outputs.extend((*finished < cases.len()).then(|| Output { parts: vec![Vec::new()], error: None }));
            progress.advance();
        } else if is("dropped") {
            *has_dropped = *finished == cases.len();
        } else {
            outputs.get_mut(*finished).and_then(|own| own.parts.last_mut()).unwrap_or(&mut unmarked).push(line);
        }
    }
    let status = child.wait().map_err(|error| Diagnostic::error(format!("cannot wait for the client: {error}")))?;
    let log = String::from_utf8_lossy(&fs::read(&log).unwrap_or_default()).into_owned();
    let words = [last_words(&log), last_words(&unmarked.join("\n"))].into_iter().find(|words| !words.is_empty());
    Ok((transcript, words.unwrap_or_else(|| format!("\n  it said nothing, and ended with {status}"))))
}

/// The client's last error, or else its last lines.
fn last_words(log: &str) -> String {
    const MOST_LINES: usize = 8;
    let lines: Vec<&str> = log.lines().filter(|line| !marks::is_chatter(line)).collect();
    let is_class = |line: &str| {
        line.starts_with('[')
            && line.split(']').next().is_some_and(|own| own.contains('_') && own == own.to_uppercase())
    };
    let is_error = |line: &&str| {
        is_class(line)
            || ["FAILED:", "Failed with", "Error:", "Error in query:", "ERROR:"].iter().any(|own| line.starts_with(own))
    };
    let first = lines.iter().rposition(is_error).unwrap_or(lines.len().saturating_sub(MOST_LINES));
    let shown = |line: &&str| line.chars().filter(|letter| !letter.is_control()).take(400).collect::<String>();
    // After a semicolon, Spark draws the query's plan.
    let message = lines[first..].split_inclusive(|line| is_error(line) && line.ends_with(';')).next();
    message.unwrap_or_default().iter().take(MOST_LINES).map(|line| format!("\n  {}", shown(line))).collect()
}
