//! Slow, broken and proxied downloads, all on loopback.

use std::cell::RefCell;
use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::mpsc::{Receiver, channel};
use std::thread;
use std::time::Duration;

use tempfile::TempDir;

use super::download::download;
use super::network::Network;

const FILE: &[u8] = b"0123456789abcdefghijklmnopqrstuvwxyz";

/// Hands each connection and its number to `answer`, and passes on what that returns. No connection is closed for it.
fn listen(answer: impl Fn(usize, &mut TcpStream) -> String + Send + 'static) -> (SocketAddr, Receiver<String>) {
    let (listener, (sender, receiver)) = (TcpListener::bind("127.0.0.1:0").unwrap(), channel());
    let address = listener.local_addr().unwrap();
    thread::spawn(move || {
        let mut open = Vec::new();
        for (number, mut stream) in listener.incoming().flatten().enumerate() {
            let _ = sender.send(answer(number, &mut stream));
            open.push(stream);
        }
    });
    (address, receiver)
}

fn request(stream: &TcpStream) -> String {
    let lines = BufReader::new(stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    lines.collect::<Vec<_>>().join("\n").to_lowercase()
}

/// Answers a request, heeding its range if `resumes`, but sends at most `most` bytes. Gives the first byte's position.
fn send(stream: &mut TcpStream, resumes: bool, most: usize) -> String {
    let start = request(stream).split_once("range: bytes=").and_then(|(_, rest)| rest.split('-').next()?.parse().ok());
    let (start, status) = match start.filter(|_| resumes) {
        Some(start) => (start, format!("206 Partial Content\r\nContent-Range: bytes {start}-35/36")),
        None => (0, "200 OK".into()),
    };
    write!(stream, "HTTP/1.1 {status}\r\nContent-Length: {}\r\n\r\n", FILE.len() - start).unwrap();
    stream.write_all(&FILE[start..FILE.len().min(start + most)]).unwrap();
    start.to_string()
}

fn hang_up(stream: &TcpStream) {
    let _ = stream.shutdown(std::net::Shutdown::Both);
}

/// Gives what was reported on the way.
fn fetch(url: &str, proxies: &[(&str, String)], stall: Duration) -> Result<Vec<String>, String> {
    let proxies = proxies.iter().map(|(name, value)| (name.to_string(), value.clone())).collect();
    let network = Network { proxies, stall, first_pause: Duration::ZERO, report_every: Duration::ZERO };
    let (folder, heard) = (TempDir::new().unwrap(), RefCell::new(Vec::new()));
    let path = folder.path().join("file");
    download(url, &path, |_| Ok(()), &network, &|line| heard.borrow_mut().push(line.into()))
        .map_err(|e| e.to_string())?;
    assert_eq!(fs::read(path).unwrap(), FILE);
    Ok(heard.into_inner())
}

const PATIENT: Duration = Duration::from_secs(30);

#[test]
fn a_broken_download_goes_on_from_where_it_was() {
    let (address, starts) = listen(|_, stream| (send(stream, true, 5), hang_up(stream)).0);
    let heard = fetch(&format!("http://{address}/"), &[], PATIENT).unwrap();
    assert_eq!(starts.iter().take(8).collect::<Vec<_>>(), ["0", "5", "10", "15", "20", "25", "30", "35"]);
    assert!(heard[0].starts_with("downloaded") && heard.iter().any(|line| line.starts_with("trying again")));

    let (address, _) = listen(|number, stream| (send(stream, false, 20 * (number + 1)), hang_up(stream)).0);
    fetch(&format!("http://{address}/"), &[], PATIENT).unwrap();
}

#[test]
fn a_stall_is_tried_again_and_attempts_that_get_no_further_end() {
    let (address, _) = listen(|number, stream| send(stream, true, if number == 0 { 9 } else { 99 }));
    let heard = fetch(&format!("http://{address}/"), &[], Duration::from_millis(500)).unwrap();
    assert!(heard.iter().any(|line| line.contains("stalled")), "{heard:?}");

    let (address, _) = listen(|_, stream| (send(stream, false, 9), hang_up(stream)).0);
    assert!(fetch(&format!("http://{address}/"), &[], PATIENT).unwrap_err().contains("5 times in a row"));
}

#[test]
fn a_socks_proxy_is_used() {
    let (address, hosts) = listen(|_, stream| {
        let take = |mut stream: &TcpStream, count: usize| {
            let mut bytes = vec![0; count];
            stream.read_exact(&mut bytes).map(|()| bytes).unwrap()
        };
        take(stream, take(stream, 2)[1].into());
        stream.write_all(&[5, 0]).unwrap();
        let host = take(stream, take(stream, 5)[4].into());
        take(stream, 2);
        stream.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]).unwrap();
        send(stream, true, 99);
        String::from_utf8(host).unwrap()
    });
    fetch("http://mirror.invalid/", &[("all_proxy", format!("socks5h://{address}"))], PATIENT).unwrap();
    assert_eq!(hosts.recv().unwrap(), "mirror.invalid");
}

#[test]
fn a_proxy_that_refuses_or_makes_no_sense_is_named() {
    let (address, _) = listen(|_, stream| {
        (request(stream), stream.write_all(b"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n")).0
    });
    let message = fetch("http://mirror.invalid/", &[("HTTP_PROXY", format!("http://{address}"))], PATIENT).unwrap_err();
    assert!(message.contains("HTTP_PROXY") && message.contains("https://"), "{message}");

    let proxies = [("https_proxy", "gopher://me:secret@127.0.0.1"), ("no_proxy", "a.invalid, b.invalid")];
    let proxies = proxies.map(|(name, value)| (name.to_owned(), value.to_owned())).into();
    let network = Network { proxies, ..Network::from_environment() };
    let route = |url: &str| network.agent(&url.parse().unwrap()).map(|(_, route)| route);
    assert!(route("https://c.invalid").is_err_and(|cause| cause.contains("https_proxy") && !cause.contains("secret")));
    assert_eq!(route("https://files.b.invalid"), Ok(String::new()));
}
