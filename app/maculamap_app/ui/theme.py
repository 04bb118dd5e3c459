"""A calm dark theme."""

from PySide6.QtCore import QLoggingCategory
from PySide6.QtGui import QColor, QFont, QIcon, QPalette
from PySide6.QtWidgets import QApplication

from maculamap_app.drawing.palette import (
    ALARM_GROUND,
    ALARM_TEXT,
    FONT_FAMILIES,
    RAISED,
    SCREEN,
    SELECTED,
    VIEW_GROUND,
)
from maculamap_resources import ICON

ALARM = f"color: {ALARM_TEXT}; background: {ALARM_GROUND}; font-weight: 600"
DISABLED = "#566270"
DIM = f"color: {SCREEN.quiet}; font-weight: 400"

STYLE_SHEET = f"""
QLabel[role="heading"], QLabel[role="title"] {{ font-weight: 600; }}
QLabel[role="title"] {{ font-size: 18px; }}
QLabel[role="quiet"] {{ color: {SCREEN.quiet}; }}
QLabel[role="small"] {{ color: {SCREEN.quiet}; font-size: 11px; qproperty-alignment: AlignTop; }}
QLabel[role="doubt"] {{
    color: {SCREEN.doubt.text}; background: {SCREEN.doubt.ground}; padding: 5px 9px;
}}
QLabel[role="caution"] {{
    color: {SCREEN.caution}; background: {SCREEN.caution_ground};
    padding: 5px 9px; border-radius: 4px;
}}
QCheckBox::indicator:unchecked {{ border: 1px solid {SCREEN.quiet}; border-radius: 2px; }}
QRadioButton::indicator {{
    width: 12px; height: 12px; border: 1px solid {SCREEN.quiet}; border-radius: 7px;
}}
QRadioButton::indicator:checked {{ background: {SCREEN.accent}; border-color: {SCREEN.accent}; }}
QDialogButtonBox {{ dialogbuttonbox-buttons-have-icons: 0; }}
QScrollBar {{ background: transparent; }}
QScrollBar:vertical {{ width: 12px; }}
QScrollBar:horizontal {{ height: 12px; }}
QScrollBar::handle {{
    background: {DISABLED}; border-radius: 4px; margin: 2px;
}}
QScrollBar::handle:vertical {{ min-height: 28px; }}
QScrollBar::handle:horizontal {{ min-width: 28px; }}
QScrollBar::handle:hover {{ background: {SCREEN.quiet}; }}
QScrollBar::add-line, QScrollBar::sub-line {{ width: 0; height: 0; }}
QScrollBar::add-page, QScrollBar::sub-page {{ background: none; }}
QToolButton {{ border: 1px solid transparent; border-radius: 4px; padding: 3px 2px; }}
QToolButton[role="raised"] {{
    border-color: {SCREEN.rule}; background: {RAISED}; padding: 4px 3px;
}}
QToolButton:hover {{ background: {SCREEN.rule}; }}
QToolButton:checked, QToolButton[role="raised"]:checked {{
    background: {SELECTED};
}}
QToolButton:focus {{ border-color: {SCREEN.accent}; }}
QToolButton::menu-indicator {{ image: none; }}
QTabWidget::pane {{ border: none; border-top: 1px solid {SCREEN.rule}; }}
QTabBar::tab {{ padding: 5px 5px; color: {SCREEN.quiet}; border-bottom: 2px solid transparent; }}
QTabBar::tab:selected {{ color: {SCREEN.text}; border-bottom-color: {SCREEN.accent}; }}
QTabBar::tab:disabled {{ color: {DISABLED}; }}
QTabBar::tab:focus {{ background: {RAISED}; }}
QListView, QPlainTextEdit, QLineEdit, QTextBrowser {{
    border: 1px solid {SCREEN.rule}; border-radius: 4px; padding: 3px; background: {VIEW_GROUND};
}}
QListView:focus, QPlainTextEdit:focus, QLineEdit:focus {{ border-color: {SCREEN.accent}; }}
QGraphicsView {{ border: 1px solid {VIEW_GROUND}; }}
QGraphicsView:focus {{ border-color: {SELECTED}; }}
QProgressBar {{ border: none; background: {SCREEN.rule}; border-radius: 4px; }}
QProgressBar::chunk {{ background: {SCREEN.accent}; border-radius: 4px; }}
QSplitter::handle {{ background: transparent; }}
"""


def apply_theme(application: QApplication) -> None:
    application.setStyle("Fusion")
    palette = QPalette(QColor(RAISED), QColor(SCREEN.ground))
    role = QPalette.ColorRole
    for roles, colour in (
        ((role.WindowText, role.Text, role.ButtonText, role.HighlightedText), SCREEN.text),
        ((role.Base, role.ToolTipBase), RAISED),
        ((role.PlaceholderText, role.ToolTipText), SCREEN.quiet),
        ((role.Highlight,), SELECTED),
        ((role.Link, role.Accent), SCREEN.accent),
    ):
        for one in roles:
            palette.setColor(one, QColor(colour))
    for one in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, one, QColor(DISABLED))
    application.setPalette(palette)
    # Qt would list every installed font for each letter that none of them has.
    QLoggingCategory.setFilterRules("qt.text.font.db=false")
    font = QFont(FONT_FAMILIES)
    font.setPixelSize(13)
    application.setFont(font)
    application.setStyleSheet(STYLE_SHEET)
    application.setWindowIcon(QIcon(str(ICON)))
