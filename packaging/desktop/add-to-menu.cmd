@echo off
rem Add MaculaMap to this user's Start menu; with --remove, take it out again.
rem The shortcut points at this folder, so run this again after moving it.
setlocal
set "PROGRAM=%~dp0maculamap-viewer.exe"
set "SHORTCUT=%APPDATA%\Microsoft\Windows\Start Menu\Programs\MaculaMap.lnk"

if "%~1"=="--remove" (
    del "%SHORTCUT%"
    exit /b
)
powershell -NoProfile -Command "$ErrorActionPreference = 'Stop'; $link = (New-Object -ComObject WScript.Shell).CreateShortcut($env:SHORTCUT); $link.TargetPath = $env:PROGRAM; $link.Save()" || exit /b 1
echo MaculaMap is in the Start menu.
